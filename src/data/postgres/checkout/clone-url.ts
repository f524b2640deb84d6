/* The clone's address, spelt as the user spelt the source's, since their driver may take no other form. */
import { hostKey } from '../../../core/ports/redirection';
import { type Address, urlOf } from '../connection/address';

/** These say where the source is, or how to get in. Any other option means the same on the clone. */
const ofSource =
  /^(host|port|dbname|user|pass|service|ssl|require|channel_binding|gss|krb|target_session|options=.*(endpoint|project|reference|cluster))/;

/** With `mustNameTls`, a variable would otherwise decide that. */
export function likeUrl(written: string, clone: Address, mustNameTls = false): string {
  const [, jdbc, scheme = 'postgresql', query = ''] = /^(jdbc:)?([\w+]+):\/\/(?:.*@)?[^?]*\??(.*)/s.exec(written) ?? [];
  const { host = '', port = '', dbname = '', user = '', password = '' } = clone;
  // Some drivers demand TLS unless they are told otherwise, and others refuse the option. The user's URL shows which.
  const { sslmode = 'prefer', ...rest } = clone;
  const namesTls = mustNameTls || /sslmode=/.test(query) || !/^(disable|prefer)$/.test(sslmode);
  const tls = namesTls ? withSslMode(clone) : rest;
  // SQLAlchemy hands options to these as keywords, and libpq's are not theirs. The hooks supply them.
  const address = /\+(asyncpg|pg8000)$/.test(scheme) ? { host, port, dbname, user, password } : tls;
  const [place = '', ...own] = urlOf(address).replace(/^\w+/, scheme).split(/[?&]/);
  const login = jdbc ? Object.entries({ user, password }).filter(([, value]) => value) : [];
  const options = [
    ...own,
    ...login.map(([key, value]) => `${key}=${encodeURIComponent(value)}`),
    ...query.split('&').filter((option) => option && !ofSource.test(option)),
  ];
  return (jdbc ? jdbc + place.replace(/\/\/.*@/, '//') : place) + (options.length > 0 ? `?${options.join('&')}` : '');
}

/** libpq's other form, `host=… dbname=…`. */
export function settingsOf(clone: Address): string {
  return Object.entries(withSslMode(clone))
    .map(([key, value]) => `${key}='${value.replace(/['\\]/g, '\\$&')}'`)
    .join(' ');
}

function withSslMode(clone: Address): Address {
  return { sslmode: hostKey(clone.host ?? '') === 'localhost' ? 'disable' : 'prefer', ...clone };
}
