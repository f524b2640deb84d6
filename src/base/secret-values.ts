/* What counts as a secret: among context values, variables and columns. */

/** Narrow, since `author`, `secretary` and `tenant_key` are ordinary context values. */
const secretName =
  /token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key|(^|[_-])(auth|authorization|pin|pass|jwt)$/i;
/** It is the last word that says what a name holds: `token_count` and `password_changed_at` hold no secret. */
const secretEnding =
  /(token|secret|password|passwd|passphrase|pwd|contrasena|credentials?|(api|access|private|secret)_?key|(^|_)(pass|pw|pin|pat|otp|totp|jwt|salt|cvv|cvc)|(recovery|backup|otp)_codes?)(_?(hash|hashed|digest|salt|enc|encrypted|value|plain|base|md5|sha|pem|seed|answer|prod|production|live|staging|dev|test|\d+))*$/;
const keyEnding = /(?<!sort|primary|foreign|partition|lookup|cache|public|issue|group)_key(_hash)?$|^clave(_|$)/;
const shapes = [
  // A password in an address or a connection string.
  /:\/\/[^/@\s]*@|(key|token|secret|passw\w*|pwd)=/i,
  /\bbearer\s|^basic [\w+/]{8,}={1,2}$|-----BEGIN .*PRIVATE KEY/i,
  // How well-known services begin their keys, and a JSON Web Token.
  /\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16}|eyJ[\w-]{8})/,
];
/** Could be a key or an id. */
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
  return secretName.test(name) || shapes.some((shape) => shape.test(value)) || (isKeyName(name) && isOpaque(value));
}

/** Whether a context value should stay out of files that get shared, where a suspicion is enough. */
export function looksSecret(name: string, value: unknown): boolean {
  return isSecret(name, value) || (typeof value === 'string' && isOpaque(value));
}

/** For a variable or a column. */
export function isSecretName(name: string): boolean {
  return secretEnding.test(snakeCase(name)) && !/^(has|is|needs?|requires?|use)_/.test(snakeCase(name));
}

/** For a header or a variable that a tool is given. Wide, since a value that is hidden there is rarely missed. */
export function isCredentialName(name: string): boolean {
  return /key|token|secret|passw|auth|credential|cookie/i.test(name) || isSecretName(name);
}

export function isKeyName(name: string): boolean {
  return keyEnding.test(snakeCase(name));
}

function isOpaque(value: string): boolean {
  return longRun.test(value) && !uuid.test(value);
}

function snakeCase(name: string): string {
  const ascii = name.normalize('NFD').replace(/\p{M}/gu, '');
  return ascii.replace(/(?<=[a-z\d])(?=[A-Z])|\W+/g, '_').toLowerCase();
}
