/** Keeps secret context values, and credentials in the environment, out of what the model reads. */
import { unescape as percentDecoded } from 'node:querystring';
import { settings } from '../settings.ts';

export const hiddenMark = '[hidden]';

const contextName =
  /token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key|(^|[_-])(auth|authorization|pin|pass|jwt)$/i;
const shapes = [
  /:\/\/[^/@\s]*@|(key|token|secret|passw\w*|pwd)=|\bbearer\s|^basic [\w+/]{8,}=|-----BEGIN .*PRIVATE KEY/i,
  /\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16}|eyJ[\w-]{8})/,
];
const longKey = /^(?![\da-f]{8}(-[\da-f]{4}){3}-)(?=.*\d).*[\w-]{24}/i;
const variableName =
  /(token|secret|passw(or)?d|passphrase|contrasena|credentials?|(api|access|private|secret|_)key|(?<!^|^old)pwd|(^|_)(pass|pw|pin|pat|otp|totp|jwt|salt|cvv|cvc))(_?(pem|seed|prod|production|live|staging|dev|test|hash|digest|enc|encrypted|value|plain|base|id|bedrock|\d+))*$/i;
const password = /:\/\/[^/:@\s]*:(\S+)@|(?:password|pwd|token|secret|key)=([^&;\s]+)/gi;
/** Hiding a switch would only garble the text around it. */
const aSwitch = /^(.{0,2}|true|false|yes|off|none|null)$/i;

export function secretsInContext(context: Record<string, unknown>): string[] {
  const secrets = Object.entries(context).flatMap(([name, value]) => (isSecret(name, `${value}`) ? `${value}` : []));
  return [...secrets, ...secrets.flatMap(passwordsIn)];
}

export function secretsInEnvironment(): string[] {
  return Object.entries(process.env).flatMap(([name, value = '']) => [
    ...(settings.secretVariables.includes(name) || variableName.test(name) ? [value] : []),
    ...passwordsIn(value),
  ]);
}

/** Finds each one, also as JSON or an address spells it. A short one counts only as a whole word. */
export function patternFor(secrets: string[]): RegExp {
  const choices = secrets
    .map((secret) => secret.trim().replace(/^(bearer|basic|token)\s+/i, ''))
    .filter((text) => !aSwitch.test(text))
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), ...inAddress(text)])
    .sort((one, other) => other.length - one.length)
    .map((form) => {
      const escaped = form.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
      return form.length >= 8 ? escaped : `(?<=^|[^\\p{L}\\p{N}]|\\\\[nrt])${escaped}(?![\\p{L}\\p{N}])`;
    });
  return new RegExp(choices.join('|') || '(?!)', 'gu');
}

function isSecret(name: string, text: string): boolean {
  // max_tokens is an amount.
  if (/^\d+$/.test(text)) return contextName.test(name.replace(/tokens/gi, ''));
  const isKey = /(_key|_KEY|[a-z]Key)$|^clave/.test(name) && longKey.test(text);
  return contextName.test(name) || shapes.some((shape) => shape.test(text)) || isKey;
}

function passwordsIn(value: string): string[] {
  const found = [...value.matchAll(password)].map(([, inAddress, inSetting]) => inAddress ?? inSetting ?? '');
  return [...found, ...found.map((each) => percentDecoded(each))];
}

function inAddress(text: string): string[] {
  return [`${new URLSearchParams({ '': text })}`.slice(1), encodeURIComponent(Buffer.from(text).toString())];
}
