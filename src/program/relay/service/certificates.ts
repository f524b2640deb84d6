import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import tls, { type SecureContext } from 'node:tls';

const fileVariables = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'AWS_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'];

export type Trust = () => SecureContext;

/** Node's authorities, the system's, and those in the program's variables. They are read on first use. */
export function trustFor(folder: string, environment: Record<string, string>): Trust {
  let context: SecureContext | undefined;
  return () => {
    if (context) return context;
    const files = [...fileVariables.map((name) => environment[name]), process.env.NODE_EXTRA_CA_CERTS];
    const extra = [...new Set(files)].flatMap((file) => (file ? read(resolve(folder, file)) : []));
    // Node 20 cannot list the system's.
    const system = tls.getCACertificates?.('system') ?? [];
    context = tls.createSecureContext({ ca: [...new Set([...tls.rootCertificates, ...system, ...extra])] });
    return context;
  };
}

function read(file: string): string[] {
  try {
    return [readFileSync(file, 'utf8')];
  } catch {
    // A server that needed this file is then refused, with a message that names the variable.
    return [];
  }
}
