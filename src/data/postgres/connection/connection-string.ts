import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { isPostgresUrl } from '../../../base/server-url';
import { inLibpqWords, type Keywords } from './keywords';

/* libpq's two forms. `URL` and pg-connection-string read neither several hosts nor key=value. */

type Pair = [string, string];

/** No error quotes the text, any part of which could be a password that was not escaped. */
export function parseConnectionString(text: string): Keywords {
  if (isPostgresUrl(text)) return inLibpqWords(pairsOfUrl(text.trim()));
  if (/^\s*\w+\s*=/.test(text)) return inLibpqWords(pairsOfSettings(text.trim()));
  throw new UserError(t`This is not a PostgreSQL URL. Write it as postgres://USER@HOST:PORT/DATABASE.`);
}

function badUrl(): UserError {
  return new UserError(
    t`The PostgreSQL URL cannot be read. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for /, %3F for ? and %25 for % inside a part.`,
  );
}

function pairsOfUrl(url: string): Pair[] {
  const [, login = '', servers = '', dbname = '', query = ''] =
    /^[^:]+:\/\/(?:([^/@]*(?:@[^/?@]*)*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(url) ?? [];
  // The rest of a password with a bare slash would be taken for the database, and shown.
  if (dbname.includes('@')) throw badUrl();
  const [user = '', ...password] = login.split(':');
  const targets = servers.split(',').map((server) => {
    const [whole, inBrackets, plain, port = ''] = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/.exec(server) ?? [];
    if (whole === undefined) throw badUrl();
    return { host: inBrackets ?? plain, port };
  });
  const [host, port] = [targets.map((each) => each.host).join(), targets.map((each) => each.port).join()];
  const parts = Object.entries({ user, password: password.join(':'), host, port, dbname });
  const options = query
    .split('&')
    .filter(Boolean)
    .map((option): Pair => {
      const [, key, value = ''] = /^([\w.-]+)=(.*)$/s.exec(option) ?? [];
      if (!key) throw badUrl();
      return [key, value];
    });
  return [...parts.filter(([, value]) => value), ...options].map(([key, value]) => [key, decoded(value)]);
}

function decoded(part: string): string {
  if (part.includes('%00')) throw badUrl();
  try {
    return decodeURIComponent(part);
  } catch {
    throw badUrl();
  }
}

function pairsOfSettings(text: string): Pair[] {
  const found = [...text.matchAll(/(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|(?!')((?:\\.|[^\\\s])*))\s*/gsy)];
  if (found.map(([whole]) => whole).join('') !== text)
    throw new UserError(
      t`The connection string cannot be read. Write it as host=HOST dbname=DATABASE, with single quotes around a value that has spaces.`,
    );
  return found.map(([, key = '', quoted, plain = '']) => [key, (quoted ?? plain).replace(/\\(.)/gs, '$1')]);
}
