/* The variables that an agent file names in an entry's command, address and `env`. */
import { UserError } from '../errors';
import { t } from '../l10n';
import type { Secrets } from '../secrets';
import { userEnvironment } from './environment';

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`, unless another `$` escapes it. */
export const variableReference = /(?<!\$)\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;
const referenceOrEscape = new RegExp(String.raw`${variableReference.source}|\$\$\{[^}]*\}`, 'g');

/** Undefined when the variable is not set. `place` is where the agent file names it. */
export type ReadVariable = (name: string, place: string) => string | undefined;

/** Puts each variable in place of its reference. `name` is that of the option, header or variable that takes the text. */
export function expandText(template: string, place: string, secrets: Secrets, read = readForTool, name = ''): string {
  const text = template.replace(referenceOrEscape, (whole, variable?: string, fallback?: string) => {
    if (!variable) return whole.slice(1);
    const found = read(variable, place);
    const value = found || (fallback ?? found);
    if (value === undefined) {
      throw new UserError(
        () => t`${place} needs the variable ${variable}, which is not set. Set it, then start Spotter again.`,
      );
    }
    secrets.note(value, [name, variable], found ? 'environment' : 'file');
    return value;
  });
  secrets.note(text, [name], 'file');
  return text;
}

/** `key` is where the values stand in the agent file. */
export function expandVariables(
  values: Record<string, string>,
  key: string,
  secrets: Secrets,
  read = readForTool,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, text]) => [name, expandText(text, `${key}.${name}`, secrets, read, name)]),
  );
}

/** For a look at a text that is not about to be used. A reference that has no value stays. */
export function withKnownVariables(template: string, variables = process.env): string {
  return template.replace(
    variableReference,
    (whole, name: string, fallback?: string) => variables[name] || (fallback ?? variables[name] ?? whole),
  );
}

export const readVariable: ReadVariable = (name) => (Object.hasOwn(process.env, name) ? process.env[name] : undefined);

export function readForTool(name: string, place: string): string | undefined {
  const value = readVariable(name, place);
  // On Windows, process.env ignores case and a copy of it does not.
  const sameName = (each: string): boolean =>
    process.platform === 'win32' ? each.toUpperCase() === name.toUpperCase() : each === name;
  if (value === undefined) return value;
  if (Object.entries(userEnvironment()).some(([each, allowed]) => sameName(each) && allowed === value)) return value;
  throw new UserError(
    () =>
      t`${place} asks for ${name}, which is kept from tools, as the model's credentials are. Give the tool a value of its own, in a variable with another name.`,
  );
}
