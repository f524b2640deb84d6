import { isCredentialName } from '../../base/secret-values';
import { type HeaderList, header } from './headers';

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
