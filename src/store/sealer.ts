import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { ownerOnly } from '../base/files/file-modes';
import type { Sealer } from '../core/ports/store';

const cipher = 'aes-256-gcm';
const [ivBytes, tagBytes] = [12, 16];

/** The key is asked for only when there is a secret. */
export function sealerWith(key: () => Buffer): Sealer {
  return {
    seal(text) {
      const iv = randomBytes(ivBytes);
      const sealing = createCipheriv(cipher, key(), iv);
      const body = Buffer.concat([sealing.update(text), sealing.final()]);
      return Buffer.concat([iv, sealing.getAuthTag(), body]).toString('base64');
    },
    unseal(sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      try {
        const opening = createDecipheriv(cipher, key(), bytes.subarray(0, ivBytes));
        opening.setAuthTag(bytes.subarray(ivBytes, ivBytes + tagBytes));
        return Buffer.concat([opening.update(bytes.subarray(ivBytes + tagBytes)), opening.final()]).toString();
      } catch {
        return undefined;
      }
    },
    digest: (text) => createHmac('sha256', key()).update(text).digest('base64url').slice(0, 16),
  };
}

/** Makes the file if it is missing. */
export function keyIn(file: string): Buffer {
  if (!existsSync(file)) writeFileSync(file, randomBytes(32), { mode: ownerOnly, flag: 'a', flush: true });
  // Of two processes that both found it missing, the first one's bytes count.
  return createHash('sha256').update(readFileSync(file).subarray(0, 32)).digest();
}
