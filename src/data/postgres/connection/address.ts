/** How to reach one database, in libpq's keywords: host, port, dbname, user, password, sslmode and so on. */
export type Address = Readonly<Record<string, string>>;

export function parseAddress(text: string): Address {
  const { hostname, port, pathname, username, password } = new URL(text);
  const parts = { host: hostname, port: port || '5432', dbname: pathname.slice(1), user: username, password };
  return Object.fromEntries(Object.entries(parts).map(([key, value]) => [key, decodeURIComponent(value)]));
}

/** Which database it is, for logs and messages. It has no user and no password. */
export function nameOf({ host, port, dbname }: Address): string {
  return `postgres://${host}:${port}/${dbname}`;
}

/** With the password, for the environment of a user's code. */
export function urlOf({ host, port, dbname = '', user = '', password = '' }: Address): string {
  return `postgresql://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${host}:${port}/${encodeURIComponent(dbname)}`;
}

/** The whole environment in which one of PostgreSQL's programs connects there. A command line would show the password. */
export function environmentFor({ host, port, dbname, user, password }: Address): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith('PG'));
  return {
    ...Object.fromEntries(others),
    PGHOST: host,
    PGPORT: port,
    PGDATABASE: dbname,
    PGUSER: user,
    PGPASSWORD: password,
  };
}
