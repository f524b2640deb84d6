import { basename, resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import { swapPath } from '../../../base/files/swap-path';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import { entryVariables } from '../../../base/processes/entry-variables';
import { withKnownVariables } from '../../../base/processes/variables';
import { commandOf, serverProgramOf, type ToolSource } from '../../../core/ports/tool-host';
import { readOwnCode } from './own-code';
import type { ServerPlan } from './server-plan';
import { projectDatabase } from './variables';

/* Code in a project must open the project's database, never the user's own. */

/** Puts the project's database wherever a value names the user's, directly or through a variable. */
export function useProjectDatabase(value: string, { protects, folder }: ToolSource, postgres?: ServerPlan): string {
  const swap =
    postgres?.source?.swap ?? (protects && ((text: string, to: string) => swapPath(text, protects, to, folder)));
  if (!swap) return value;
  // With no variables, only defaults are filled in.
  for (const text of [withKnownVariables(value, {}), withKnownVariables(value, postgres?.variables)]) {
    const swapped = swap(text, projectDatabase);
    if (swapped !== text) return swapped;
  }
  return value;
}

/** The text of the source's local files. */
export async function readLocalCode(source: ToolSource): Promise<string> {
  const texts = commandOf(source)
    .map((word) => withKnownVariables(word))
    .filter((word) => /\.(py|sh|[cm]?[jt]s)$/.test(word) && !/[\\/]node_modules[\\/]/.test(word))
    .map(async (word) => {
      const { files } = await readOwnCode(
        [resolve(source.folder, word)],
        word.endsWith('.py') ? 'python' : 'typescript',
      );
      return [...files.values()].map((bytes) => decodeText(bytes)).join('\n');
    });
  return (await Promise.all(texts)).join('\n');
}

/** The variables that an entry sets, and those of the user's shell from which its code takes the database. */
export function entryEnvironment(source: ToolSource, code: string, postgres?: ServerPlan): Record<string, string> {
  const { env, databaseEnv } = source;
  const words = new Set(code.split(/\W/));
  const inherited = Object.entries(postgres?.variables ?? process.env).flatMap(([name, value = '']) =>
    words.has(name) && useProjectDatabase(value, source, postgres) !== value ? [[name, value]] : [],
  );
  const { inFile, written } = entryVariables(serverProgramOf(source));
  // The values in an envFile are not written. The project takes them from its own environment.
  const named = Object.entries(inFile).flatMap(([name, value]) => {
    if (useProjectDatabase(value, source, postgres) !== value) return [[name, value]];
    return /^[A-Za-z_]\w*$/.test(name) ? [[name, `\${${name}}`]] : [];
  });
  const given: Record<string, string> = { ...Object.fromEntries([...inherited, ...named]), ...env, ...written };
  return {
    ...Object.fromEntries(
      Object.entries(given).map(([name, value]) => [name, useProjectDatabase(value, source, postgres)]),
    ),
    ...(databaseEnv && {
      [databaseEnv.name]: databaseEnv.value.replace(postgres ? /\{(path|url)\}/g : /\{path\}/g, () => projectDatabase),
    }),
  };
}

/** The variables from which code would take the user's own server, wherever the project runs. */
export function serverVariables({ protectsServer }: ToolSource, postgres?: ServerPlan): Record<string, string> {
  if (!postgres) return {};
  const names = [protectsServer?.urlEnv ?? [], postgres.variables.DATABASE_URL ? [] : 'DATABASE_URL'].flat();
  const urlIn = (name: string): string => {
    const swapped = postgres.source?.swap(postgres.variables[name] ?? '', projectDatabase);
    return swapped?.includes(projectDatabase) ? swapped : projectDatabase;
  };
  return Object.fromEntries(names.map((name) => [name, urlIn(name)]));
}

/** Spotter redirects a connection that is put together from parts, and a project cannot. */
export function refuseAddressParts(given: Record<string, string>, entry: number, postgres?: ServerPlan): void {
  const { host, user, password } = postgres?.source ?? {};
  const isPart = ([name, value]: [string, string]): boolean =>
    /PG|POSTGRES|DB|DATABASE|SQL/i.test(name) && [host, user, password].includes(value);
  const name = Object.entries(given).find(isPart)?.[0];
  if (!name) return;
  throw new UserError(
    t`tools[${entry}] gives its code a part of your database's address in ${name}, so a project would write to your own database. Have it take the URL from a variable, and name that in databaseEnv.`,
  );
}

/** Refuses code that names the database's file, because a project cannot redirect it. */
export function refuseFixedPath({ protects }: ToolSource, code: string, entry: number): void {
  const name = protects && basename(protects);
  const isNamed = (rest: string, at: number, parts: string[]): boolean =>
    at > 0 && /^['"`?]/.test(rest) && /['"`/\\:]$/.test(parts[at - 1] ?? '');
  if (!name || !code.split(name).some(isNamed)) return;
  throw new UserError(
    t`The code of tools[${entry}] names ${name} itself, so a project would write to your own file. Have it take the path from a variable, and name that in databaseEnv.`,
  );
}
