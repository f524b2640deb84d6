import { isCredentialName } from '../../base/secret-values';

/** In order, with their own case and their repeats. */
export type HeaderList = [name: string, value: string][];

const hopByHop =
  /^(:.*|connection|keep-alive|proxy-(connection|authorization|authenticate)|te|trailer|transfer-encoding|upgrade|http2-settings|expect)$/i;

/** Node's raw headers, less those that belong to one connection. */
export function endToEnd(raw: string[]): HeaderList {
  const all = raw.flatMap((name, at): HeaderList => (at % 2 ? [] : [[name, raw[at + 1] ?? '']]));
  const named =
    header(all, 'connection')
      ?.toLowerCase()
      .split(/\s*,\s*/) ?? [];
  return all.filter(([name]) => !hopByHop.test(name) && !named.includes(name.toLowerCase()));
}

export function header(headers: HeaderList, name: string): string | undefined {
  const values = headers.flatMap(([each, value]) => (each.toLowerCase() === name ? [value] : []));
  return values.length > 0 ? values.join(',') : undefined;
}

export function without(headers: HeaderList, ...names: string[]): HeaderList {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()));
}

/** Changes a header's value, if it is there. */
export function changing(headers: HeaderList, name: string, change: (value: string) => string): HeaderList {
  return headers.map(([each, value]) => [each, each.toLowerCase() === name ? change(value) : value]);
}

/** As Node takes them. */
export function headerRecord(headers: HeaderList): Record<string, string | string[]> {
  const found = new Map<string, [string, string | string[]]>();
  for (const [name, value] of headers) {
    const earlier = found.get(name.toLowerCase());
    found.set(name.toLowerCase(), earlier ? [earlier[0], [earlier[1], value].flat()] : [name, value]);
  }
  return Object.fromEntries(found.values());
}

/** What an AWS signature says of itself. It never holds the secret key. */
export interface Signature {
  keyId: string;
  region: string;
  service: string;
  signedHeaders: string[];
}

export function signatureOf(headers: HeaderList): Signature | undefined {
  const parts = /^AWS4-HMAC-SHA256 +Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\/aws4_request, *SignedHeaders=([^,]+)/;
  const [, keyId, region = '', service = '', names = ''] = parts.exec(header(headers, 'authorization') ?? '') ?? [];
  return keyId ? { keyId, region, service, signedHeaders: names.split(';') } : undefined;
}

/** The keys that say who is calling. Of a signature, that is its key id. */
export function keysIn(headers: HeaderList): string[] {
  const signature = signatureOf(headers);
  if (signature) return [signature.keyId];
  const values = ['authorization', 'x-api-key', 'api-key'].map((name) => header(headers, name) ?? '');
  return values.map((value) => value.replace(/^bearer\b/i, '').trim()).filter(Boolean);
}

/** Whatever in a request's headers or query may be a credential. */
export function credentialsIn(headers: HeaderList, url: URL): string[] {
  const named = [...headers, ...url.searchParams].filter(([name]) => isCredentialName(name));
  return [...keysIn(headers), ...named.map(([, value]) => value.replace(/^(bearer|basic)\s+/i, ''))].filter(Boolean);
}
