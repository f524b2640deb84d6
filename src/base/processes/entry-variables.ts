import { readFileSync, statSync } from 'node:fs';
import { codeOf, UserError } from '../errors';
import { parseEnvFile } from '../files/env-files';
import { t } from '../l10n';
import { userEnvironment } from './environment';

type Variables = Record<string, string>;

/** What a server's entry has in `envFile`, what it sets in `env`, and what it takes away there. */
export function entryVariables({ env = {}, envFile }: { env?: Record<string, string | null>; envFile?: string } = {}): {
  inFile: Variables;
  written: Variables;
  removed: string[];
} {
  // A project's .env often holds the model's credentials too.
  const inFile = Object.entries(envFile ? readServerFile(envFile) : {}).filter(
    ([name, value]) => !Object.hasOwn(env, name) && (process.env[name] !== value || name in userEnvironment()),
  );
  return {
    inFile: Object.fromEntries(inFile),
    written: Object.fromEntries(Object.entries(env).filter((each): each is [string, string] => each[1] !== null)),
    removed: Object.keys(env).filter((name) => env[name] === null),
  };
}

function readServerFile(path: string): Record<string, string> {
  let cause = 'ESPIPE';
  try {
    // Reading a pipe could block this thread for ever.
    if (statSync(path).isFile()) return parseEnvFile(readFileSync(path));
  } catch (error) {
    cause = String(codeOf(error));
  }
  throw new UserError(
    () => t`mcp.envFile could not be read (${cause}). Check that it is a plain file that you may read.`,
  );
}
