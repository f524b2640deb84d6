import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import type { Plan } from './plan';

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
