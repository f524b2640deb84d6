import { UserError } from '../../base/errors';
import { own } from '../../base/json';
import { t } from '../../base/l10n';
import { userEnvironment } from '../../base/processes/environment';
import { Secrets } from '../../base/secrets';
import { commandOf, type ToolSource } from '../../core/ports/tool-host';
import { hookVariables } from './copy/hook-files';

/** The whole environment of a source's process. What leads to the user's database leads to the copy instead. */
export function toolEnvironment(source: ToolSource, secrets = new Secrets()): Record<string, string> {
  const { copy, protects, databaseEnv } = source;
  const { variables = {} } = copy?.redirection ?? {};
  const read = (name: string, place: string): string => own(variables, name) ?? readForTool(name, place);
  const server = source.kind === 'mcp' && 'command' in source.server ? source.server.env : undefined;
  const environment = userEnvironment({
    ...variables,
    ...expandVariables(source.env ?? {}, 'env', secrets, read),
    ...expandVariables(server ?? {}, 'mcp.env', secrets, read),
  });
  if (!copy) return environment;
  return {
    ...copy.redirection.environment(environment, argumentsOf(source)),
    ...(databaseEnv && { [databaseEnv.name]: withAddress(databaseEnv.value, copy.redirection.address) }),
    ...hookVariables(environment, copy, source.holdsClock),
    SPOTTER_PROTECTS: source.protectsServer ? '' : (protects ?? copy.path),
    SPOTTER_COPY: copy.path,
    SPOTTER_HOLDS_CLOCK: source.holdsClock ? 'yes' : '',
  };
}

/** After a scheme of the template's own, as in `postgresql+psycopg://{url}`, a URL goes without its own. */
function withAddress(template: string, address: string): string {
  return template.replace(/(:\/\/)?\{(?:path|url)\}/g, (_, slashes?: string) =>
    slashes ? slashes + address.replace(/^postgresql:\/\//, '') : address,
  );
}

function argumentsOf(source: ToolSource): string[] {
  return commandOf(source).slice(1);
}

/** Whether the process is told the path of a file's copy, and so may open it with no hook in between. */
export function isGivenCopyPath(source: ToolSource): boolean {
  const { copy } = source;
  if (!copy) return false;
  const { SPOTTER_COPY: _copy, SPOTTER_PROTECTS: _file, ...environment } = toolEnvironment(source);
  const texts = [...Object.values(environment), ...argumentsOf(source).map((arg) => copy.redirection.argument(arg))];
  return texts.some((text) => copy.redirection.isNamedIn(text));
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
