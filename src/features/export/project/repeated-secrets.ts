import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import type { Plan } from './plan';
import { revealsSource } from './server-plan';

/** A shorter value may occur in a text by chance. */
const minimumLength = 8;

/** The name of a context value that looks like a secret, and that the text repeats. */
export function findRepeatedSecret(text: string, { agent, variables }: Plan): string | undefined {
  return Object.keys(agent.context).find((name) => {
    const value = String(agent.context[name]);
    const forms = [value, JSON.stringify(value).slice(1, -1)];
    return variables.context.has(name) && value.length >= minimumLength && forms.some((form) => text.includes(form));
  });
}

/** The prompt, the tools and the code are copied whole, so a secret in them would be written. */
export function refuseRepeatedSecrets(plan: Plan): void {
  const { agent, tools, entries, ownCode } = plan;
  const code = [...ownCode.files.values()].map((bytes) => decodeText(bytes));
  const declared = JSON.stringify([agent.name, agent.setup.system, tools, [...entries.values()]]);
  const name = findRepeatedSecret([declared, ...code].join('\n'), plan);
  if (name === undefined) return;
  throw new UserError(
    t`context.${name} looks like a secret, and its value also stands in the prompt, a tool or its code, which a project would publish. Remove it there.`,
  );
}

/** Such code would also reach the user's own database, whatever AGENT_DB says. */
export function refuseRevealedSource({ agent, tools, entries, ownCode, variables, postgres }: Plan): void {
  const context = Object.entries(agent.context).filter(([name]) => !variables.context.has(name));
  const texts = new Map([
    ['system', agent.setup.system ?? ''],
    ['context', JSON.stringify(context)],
    ...tools.map((tool) => [tool.name, JSON.stringify(tool)] as const),
    ...[...entries].map(([index, entry]) => [`tools[${index}]`, JSON.stringify(entry)] as const),
    ...[...ownCode.files].map(([path, bytes]) => [path.replace(/^.*?\//, ''), decodeText(bytes)] as const),
  ]);
  for (const [place, text] of texts) {
    if (!revealsSource(text, postgres?.source)) continue;
    throw new UserError(
      t`${place} has your database's URL, host or password, which a project would publish. Remove it there. Code can take the URL from a variable that databaseEnv names.`,
    );
  }
}
