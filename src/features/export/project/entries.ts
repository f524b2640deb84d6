import { relative, sep } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { entryVariables } from '../../../base/processes/entry-variables';
import { serverProgramOf, type ToolSource } from '../../../core/ports/tool-host';
import {
  entryEnvironment,
  readLocalCode,
  refuseAddressParts,
  refuseFixedPath,
  serverVariables,
  useProjectDatabase,
} from './database-paths';
import type { ServerPlan } from './server-plan';
import { projectDatabase, type Variables } from './variables';

/** What a project keeps of a module's, a Python file's or a server's entry. Values may name variables. */
export interface Entry {
  env?: Record<string, string>;
  server?:
    | { command: string; args?: string[]; folder: string }
    | { url: string; headers?: Record<string, string>; sse?: true };
  /** Its code opens the database itself. */
  connects: boolean;
}

/** `folder` is where the project will be. */
export async function planEntry(
  source: ToolSource,
  index: number,
  folder: string,
  variables: Variables,
  postgres?: ServerPlan,
): Promise<Entry> {
  const place = `tools[${index}]`;
  const server = source.kind === 'mcp' ? source.server : undefined;
  if (server && 'url' in server) return { server: variables.forAddress(server, `${place}.mcp`), connects: false };
  const code = await readLocalCode(source);
  const given = entryEnvironment(source, code, postgres);
  refuseAddressParts({ ...given, ...entryVariables(serverProgramOf(source)).inFile }, index, postgres);
  if (!server) refuseModelVariables(Object.keys(given), index);
  const env = variables.forTable(given, `${place}.env`, server ? 'MCP' : 'TOOL');
  const written = server?.args?.map((text) => useProjectDatabase(text, source, postgres));
  const args = written && variables.forArguments(written, `${place}.mcp.args`);
  const redirected = serverVariables(source, postgres);
  const connects =
    [...Object.values(env), ...(args ?? [])].some((text) => text.includes(projectDatabase)) ||
    Object.keys(redirected).some((name) => code.includes(name));
  const whole = { ...redirected, ...env };
  if (!connects) refuseFixedPath(source, code, index);
  const serverFolder = relative(folder, source.folder).replaceAll(sep, '/') || '.';
  return {
    env: Object.keys(whole).length > 0 ? whole : undefined,
    server: server && { command: variables.keep(server.command, ''), args, folder: serverFolder },
    connects,
  };
}

function refuseModelVariables(names: string[], index: number): void {
  const name = names.find((each) => /^(AWS|OPENAI)_/i.test(each));
  if (!name) return;
  throw new UserError(
    t`tools[${index}] sets ${name}. In a project its code shares a process with the model's client, which would read that too. Give the variable another name.`,
  );
}
