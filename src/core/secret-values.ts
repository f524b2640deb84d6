/** Narrow, since `author`, `secretary` and `tenant_key` are ordinary context values. */
const secretName =
  /token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key|(^|[_-])(auth|authorization|pin)$/i;
const shapes = [
  // A password in an address or a connection string.
  /:\/\/[^/@\s]*@|(key|token|secret|passw\w*|pwd)=/i,
  /\bbearer\s|^basic [\w+/]{8,}={1,2}$|-----BEGIN .*PRIVATE KEY/i,
  // How well-known services begin their keys.
  /\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16})/,
];
/** A key, or just as well an id. */
const longRun = /(?<![\w-])(?=[\w-]*\d)[\w-]{24}/;
const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function hasSecretShape(text: string): boolean {
  return [...shapes, longRun].some((shape) => shape.test(text));
}

/** Whether a context value is kept out of the log. An id must not be, or its branch would lose its user. */
export function isSecret(name: string, value: unknown): boolean {
  // `max_tokens` is an amount.
  if (typeof value === 'number' || (typeof value === 'string' && /^\d+$/.test(value)))
    return secretName.test(name.replace(/tokens/gi, ''));
  if (typeof value !== 'string' || value === '') return false;
  return secretName.test(name) || shapes.some((shape) => shape.test(value));
}

/** Whether a context value should stay out of files that get shared, for which a doubt is enough. */
export function looksSecret(name: string, value: unknown): boolean {
  return isSecret(name, value) || (typeof value === 'string' && longRun.test(value) && !uuid.test(value));
}
