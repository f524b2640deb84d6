import { UserError } from '../../base/errors';
import { swapPath } from '../../base/files/swap-path';
import { t } from '../../base/l10n';
import { userEnvironment } from '../../base/processes/environment';
import { Secrets } from '../../base/secrets';
import type { ToolSource } from '../../core/ports/tool-host';
import { hookVariables } from './copy/hook-files';

/** The whole environment of a source's process. Paths of the user's database are replaced by the copy's. */
export function toolEnvironment(source: ToolSource, secrets = new Secrets()): Record<string, string> {
  const { copy, protects, databaseEnv } = source;
  const server = source.kind === 'mcp' && 'command' in source.server ? source.server.env : undefined;
  const given = {
    ...expandVariables(source.env ?? {}, 'env', secrets),
    ...expandVariables(server ?? {}, 'mcp.env', secrets),
  };
  const environment = userEnvironment(given);
  if (!copy) return environment;
  return {
    ...Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, redirectToCopy(value, source)])),
    ...(databaseEnv && { [databaseEnv.name]: databaseEnv.value.replaceAll('{path}', () => copy.path) }),
    ...hookVariables(environment, copy, source.holdsClock),
    SPOTTER_PROTECTS: protects ?? copy.path,
    SPOTTER_COPY: copy.path,
    SPOTTER_HOLDS_CLOCK: source.holdsClock ? 'yes' : '',
  };
}

export function redirectToCopy(text: string, { protects, copy, folder }: ToolSource): string {
  return protects && copy ? swapPath(text, protects, copy.path, folder) : text;
}

/** Whether the process is told the copy's path, and so may open it with no hook in between. */
export function isGivenCopyPath(source: ToolSource): boolean {
  const { SPOTTER_COPY: path, SPOTTER_PROTECTS: _file, ...environment } = toolEnvironment(source);
  const args = source.kind === 'mcp' && 'command' in source.server ? (source.server.args ?? []) : [];
  const texts = [...Object.values(environment), ...args.map((arg) => redirectToCopy(arg, source))];
  return path !== undefined && texts.some((text) => text.includes(path));
}

/** Puts each variable in place of its `${NAME}`. `key` is where the values stand in the agent file. */
export function expandVariables(
  values: Record<string, string>,
  key: string,
  secrets: Secrets,
  read = readForTool,
): Record<string, string> {
  const fill = ([name, template]: [string, string]): [string, string] => {
    const value = template.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (match, escaped: string, variable: string) => {
      if (escaped) return match.slice(1);
      const found = read(variable, `${key}.${name}`);
      secrets.note(found, [name, variable], 'environment');
      return found;
    });
    secrets.note(value, [name], 'file');
    return [name, value];
  };
  return Object.fromEntries(Object.entries(values).map(fill));
}

export function readVariable(name: string, place: string): string {
  const value = process.env[name];
  if (typeof value !== 'string') {
    throw new UserError(
      () => t`${place} needs the variable ${name}, which is not set. Set it, then start Spotter again.`,
    );
  }
  return value;
}

function readForTool(name: string, place: string): string {
  const value = readVariable(name, place);
  // On Windows, process.env ignores case and a copy of it does not.
  const sameName = (each: string): boolean =>
    process.platform === 'win32' ? each.toUpperCase() === name.toUpperCase() : each === name;
  if (Object.entries(userEnvironment()).some(([each, allowed]) => sameName(each) && allowed === value)) return value;
  throw new UserError(
    () =>
      t`${place} asks for ${name}, which is kept from tools, as the model's credentials are. Give the tool a value of its own, in a variable with another name.`,
  );
}
