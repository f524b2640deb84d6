import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { readEnvFile } from '../../../base/files/env-files';
import { t } from '../../../base/l10n';
import { type Address, parseAddress } from './address';

/** From the process, else from `.env` in the folder. Undefined when neither has the variable. */
export async function addressInVariable(variable: string, folder: string): Promise<Address | undefined> {
  const own = process.env[variable];
  if (own !== undefined) return addressFrom(variable, own);
  const inFile = await readEnvFile(join(folder, '.env')).catch((): Record<string, string> => ({}));
  if (!Object.hasOwn(inFile, variable)) return undefined;
  // The user's application gets the file's other variables too, such as PGPASSWORD.
  const environment = { ...inFile, ...process.env };
  const url = (inFile[variable] ?? '').replace(/\$\{([A-Z_][A-Z\d_]*)\}/g, (_, name: string) => {
    const value = environment[name];
    if (value !== undefined) return value;
    throw new UserError(t`In .env, ${variable} uses ${name}, which is not set. Set it, or write its value in the URL.`);
  });
  return addressFrom(`${variable} (.env)`, url, { environment, folder });
}

function addressFrom(variable: string, url: string, surroundings?: Parameters<typeof parseAddress>[1]): Address {
  if (url.trim() === '') throw new UserError(t`The variable ${variable} is empty. Set it to a PostgreSQL URL.`);
  if (url !== url.trim())
    throw new UserError(t`The value of ${variable} begins or ends with a space or a line break. Remove that.`);
  if (/^["'`]/.test(url))
    throw new UserError(t`The quotes around the value of ${variable} are part of it. Remove them.`);
  try {
    return parseAddress(url, surroundings);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(t`The variable ${variable} cannot be used. ${messageOf(error)}`);
  }
}
