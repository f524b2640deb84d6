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

/** The URL as it may be stored, and the password that it had. */
export function splitPassword(text: string): { url: string; password?: string } {
  const found: string[] = [];
  const url = text
    .replace(/(?<=[?&])(ssl)?password=([^&]*)&?/g, (_, ofKey: string | undefined, password: string) => {
      if (!ofKey) found.push(password);
      return '';
    })
    .replace(/[?&]$/, '')
    .replace(/(?<=^[^/]*:\/\/[^:/@]*):(?!\d+[/?].*=)(.*)(?=@)/s, (_, password: string) => {
      found.push(password);
      return '';
    });
  return { url, password: found[0]?.replace(/(%[\da-f]{2})+/gi, decodedOrSame) || undefined };
}

function decodedOrSame(escapes: string): string {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}
