import { own } from '../../base/json';
import { entryVariables } from '../../base/processes/entry-variables';
import { userEnvironment } from '../../base/processes/environment';
import { expandText, expandVariables, type ReadVariable, readForTool } from '../../base/processes/variables';
import { Secrets } from '../../base/secrets';
import { serverProgramOf, type ToolSource } from '../../core/ports/tool-host';
import { hookVariables } from './copy/hook-files';

/** The whole environment of a source's process. What leads to the user's database leads to the copy instead. */
export function toolEnvironment(source: ToolSource, secrets = new Secrets()): Record<string, string> {
  const { copy, protects, databaseEnv } = source;
  const { inFile, written, removed } = entryVariables(serverProgramOf(source));
  for (const [name, value] of Object.entries(inFile)) secrets.note(value, [name], 'environment');
  const environment = userEnvironment({
    ...copy?.redirection.variables,
    ...inFile,
    ...expandVariables(source.env ?? {}, 'env', secrets, readerFor(source)),
    ...expandVariables(written, 'mcp.env', secrets, readerFor(source)),
  });
  for (const name of removed) delete environment[name];
  const [, ...args] = serverCommand(source, secrets);
  if (!copy) return environment;
  return {
    ...copy.redirection.environment(environment, args),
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

/** Whether the process is told the path of a file's copy, and so may open it with no hook in between. */
export function isGivenCopyPath(source: ToolSource): boolean {
  const { copy } = source;
  if (!copy) return false;
  const { SPOTTER_COPY: _copy, SPOTTER_PROTECTS: _file, ...environment } = toolEnvironment(source);
  const [, ...args] = serverCommand(source);
  const texts = [...Object.values(environment), ...args.map((arg) => copy.redirection.argument(arg))];
  return texts.some((text) => copy.redirection.isNamedIn(text));
}

/** A server's command and arguments, with their variables filled in. Empty for any other source. */
export function serverCommand(source: ToolSource, secrets = new Secrets()): string[] {
  const { command, args = [] } = serverProgramOf(source) ?? {};
  const fill = (text: string, place: string, option = ''): string =>
    expandText(text, place, secrets, readerFor(source), option);
  const filled = args.map((arg, index) => {
    const [, start = '', value = arg] = /^(--[\w-]+=)(.*)$/s.exec(arg) ?? [];
    const option = start.slice(0, -1) || /^--[\w-]+$/.exec(args[index - 1] ?? '')?.[0];
    return start + fill(value, `mcp.args[${index}]`, option);
  });
  return command ? [fill(command, 'mcp.command'), ...filled] : [];
}

function readerFor({ copy }: ToolSource): ReadVariable {
  return (name, place) => own(copy?.redirection.variables ?? {}, name) ?? readForTool(name, place);
}
