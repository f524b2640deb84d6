import { isObject, type Json } from '../core/json';

/** Hiding a value such as `1` or `true` would only garble the text around it. */
const shortestSecret = 6;
const shortestInherited = 12;
const credentialName = /key|token|secret|passw|auth|credential|cookie/i;

/** The values that a tool's code was given, and that must not reach the log, the screen or the model. */
export class Secrets {
  /** Each value, and whether it is known to be a credential. */
  private readonly values = new Map<string, boolean>();

  /** Notes a value that was set under these names. One that stands in the agent file is hidden only as a credential. */
  note(value: string, names: string[], from: 'file' | 'environment'): void {
    const isCredential = names.some((name) => credentialName.test(name));
    if (isCredential || from === 'environment') this.add(value, isCredential);
    if (isCredential) this.add(value.replace(/^(bearer|basic|token)\s+/i, ''), true);
    this.add(/:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1] ?? '', true);
  }

  /** For errors and for what the server prints. */
  hide(text: string): string {
    return replaced(text, [...this.values.keys()]);
  }

  /** For results, where a folder or a region that came from a variable is data that the model needs. */
  hideCredentials(text: string): string {
    return replaced(
      text,
      [...this.values].flatMap(([value, isCredential]) => (isCredential ? [value] : [])),
    );
  }

  hideCredentialsIn(value: Json): Json {
    if (typeof value === 'string') return this.hideCredentials(value);
    if (this.values.size === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.hideCredentialsIn(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.hideCredentials(key), this.hideCredentialsIn(item)]),
    );
  }

  private add(value: string, isCredential: boolean): void {
    const plain = value.trim();
    if (plain.length < shortestSecret) return;
    // A server that repeats a value often does so inside JSON or a URL.
    for (const form of [plain, JSON.stringify(plain).slice(1, -1), `${new URLSearchParams({ '': plain })}`.slice(1)]) {
      this.values.set(form, isCredential || (this.values.get(form) ?? false));
    }
  }
}

/** The credentials of other services that user code inherits. Narrow, since a wrong guess would garble results. */
export function inheritedSecrets(): Secrets {
  const secrets = new Secrets();
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (/(TOKEN|SECRET|PASSWORD|_KEY)$/i.test(name) && value.length >= shortestInherited)
      secrets.note(value, [name], 'environment');
  }
  return secrets;
}

function replaced(text: string, secrets: string[]): string {
  return secrets
    .sort((left, right) => right.length - left.length)
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
