import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import type { Plan } from './plan';

/** A shorter value may stand in a text by chance. */
const shortest = 8;

/** The name of a context value that looks like a secret, and that the text repeats. */
export function secretRepeatedIn(text: string, { agent, contextVariables }: Plan): string | undefined {
  return Object.keys(agent.context).find((name) => {
    const value = String(agent.context[name]);
    const forms = [value, JSON.stringify(value).slice(1, -1)];
    return contextVariables.get(name) && value.length >= shortest && forms.some((form) => text.includes(form));
  });
}

/** A variable stands in for such a value in the context, but the prompt, the tools and the code are copied whole. */
export function refuseRepeatedSecrets(plan: Plan): void {
  const { agent, tools, entries, ownCode } = plan;
  const code = [...ownCode.files.values()].map((bytes) => decodeText(bytes));
  const declared = JSON.stringify([agent.name, agent.setup.system, tools, [...entries.values()]]);
  const name = secretRepeatedIn([declared, ...code].join('\n'), plan);
  if (name === undefined) return;
  throw new UserError(
    t`context.${name} looks like a secret, and its value also stands in the prompt, a tool or its code, which a project would publish. Remove it there.`,
  );
}
