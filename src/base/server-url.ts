/* By pattern and not by `URL`, which refuses several hosts, and would quote a password in its error. */

/** SQLAlchemy's forms, which name a driver after a plus, count too. */
export function isPostgresUrl(text: string): boolean {
  return /^\s*postgres(ql)?(\+\w+)?:\/\//i.test(text);
}

export function hasPassword(url: string): boolean {
  return /:\/\/([^:/@]*:.+|[^/]*:[^/]+)@|\b(ssl)?password\s*=/.test(url);
}

/** The server and the database, without the user, the password or any option. */
export function withoutLogin(url: string): string {
  return url
    .trim()
    .replace(/:\/\/[^/]*@/, '://')
    .replace(/\b(ssl)?password\s*=.*/s, '')
    .replace(/:\/\/.*@/s, '://')
    .replace(/\?.*/s, '');
}

/** For a message that quotes values as JSON. It may have cut one short, so a password cannot be told by its @. */
export function withoutUrls(message: string): string {
  return message.replace(/((?<!https?):\/\/|password\s*=)(\\.|[^"\\])*/gi, '$1…');
}
