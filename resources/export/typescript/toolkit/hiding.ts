/** Keeps secret context values, and credentials in the environment, out of what the model reads. */
import { unescape as percentDecoded } from 'node:querystring';
import { settings } from '../settings.ts';

export const hiddenMark = '[hidden]';

const secretName =
  /token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key|(^|[_-])(auth|authorization|pin|pass|jwt)$/i;
const secretShape =
  /:\/\/[^/@\s]*@|(key|token|secret|passw\w*|pwd)=|\bbearer\s|^basic [\w+/]{8,}=|-----BEGIN .*PRIVATE KEY|\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16}|eyJ[\w-]{8})/i;
const longKey = /^(?![\da-f]{8}(-[\da-f]{4}){3}-)(?=.*\d).*[\w-]{24}/i;
const secretVariable =
  /(token|secret|passw(or)?d|passphrase|contrasena|credentials?|(api|access|private|secret|_)key|(?<!^|^old)pwd|(^|_)(pass|pw|pin|pat|otp|totp|jwt|salt|cvv|cvc))(_?(pem|seed|prod|production|live|staging|dev|test|hash|digest|enc|encrypted|value|plain|base|id|bedrock|\d+))*$/i;
const password = /:\/\/[^/:@\s]*:(\S+)@|(?:password|pwd|token|secret|key)=([^&;\s]+)/gi;

/** Call it before cutting a text, since a cut could leave half a secret. */
export function hide(text: string, context: object, variables: NodeJS.ProcessEnv = {}): string {
  const values = Object.entries(context).flatMap(([name, value]) =>
    (value?.isSecret ?? isSecret(name, `${value}`)) ? `${value}` : [],
  );
  const passwords = [...[...values, ...Object.values(variables)].join('\n').matchAll(password)].map(
    (match) => match[1] ?? match[2],
  );
  for (const [name, value = ''] of Object.entries(variables))
    if (secretVariable.test(name) || settings.secretVariables.includes(name)) values.push(value);
  return [...values, ...passwords, ...passwords.map((each) => percentDecoded(each))]
    .map((value) => value.trim().replace(/^(bearer|basic|token)\s+/i, ''))
    .filter((value) => !/^(.{0,2}|true|false|yes|off|none|null)$/i.test(value))
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), `${new URLSearchParams({ '': value })}`.slice(1)])
    .sort((one, other) => other.length - one.length)
    .reduce((rest, value) => rest.replaceAll(value.length >= 8 ? value : asWord(value), hiddenMark), text);
}

export function isSecret(name: string, value: string): boolean {
  // max_tokens is an amount.
  if (/^\d+$/.test(value)) return secretName.test(name.replace(/tokens/gi, ''));
  return secretName.test(name) || secretShape.test(value) || (/key$|^clave/i.test(name) && longKey.test(value));
}

function asWord(text: string): RegExp {
  const escaped = text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`(?<=^|[^\\p{L}\\p{N}]|\\\\[nrt])${escaped}(?![\\p{L}\\p{N}])`, 'gu');
}
