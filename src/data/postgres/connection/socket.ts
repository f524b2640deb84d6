import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import { join } from 'node:path';
import * as tls from 'node:tls';
import { codeOf, messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { type Address, isSocketFolder } from './address';
import { Refusal, TlsFailure } from './errors';

/* The socket is opened here and not by `pg`, which has no `prefer`, and sends a cancel request only in the clear. */

/** With `offered`, a server that has no TLS is spoken to without it. */
export type Encryption = 'none' | 'offered' | 'required';

const sslRequest = Buffer.from([0, 0, 0, 8, 4, 210, 22, 47]);

/** To one server, ready for the first message. The signal destroys the socket, also after it has been returned. */
export async function openSocket(target: Address, encryption: Encryption, signal: AbortSignal): Promise<Socket> {
  signal.throwIfAborted();
  const { host = '', hostaddr, port } = target;
  const socket =
    !hostaddr && isSocketFolder(host)
      ? connect(join(host, `.s.PGSQL.${port}`))
      : connect({ host: hostaddr || host, port: Number(port), keepAlive: true, keepAliveInitialDelay: 10_000 });
  signal.addEventListener('abort', () => socket.destroy());
  try {
    await once(socket.on('error', ignore), 'connect', { signal });
    if (encryption === 'none') return socket;
    if (target.sslnegotiation === 'direct' || (await acceptsTls(socket))) return await secure(socket, target, signal);
    if (encryption === 'offered') return socket;
    throw new Refusal(
      () => t`The server has no TLS, which sslmode asks for. Turn on ssl in the server, or set sslmode=prefer.`,
    );
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** An error that nobody waits for is followed by `close`, and must not end the process. */
function ignore(): void {}

async function acceptsTls(socket: Socket): Promise<boolean> {
  socket.write(sslRequest);
  // Bytes behind the answer would count as encrypted, though anyone on the way could have added them.
  const answer = await new Promise<string>((resolve) => {
    socket.once('data', (data) => resolve(String(data))).once('close', () => resolve(''));
  });
  if (answer === 'S' || answer === 'N') return answer === 'S';
  throw new Refusal(() => t`What listens there does not answer as PostgreSQL does. Check the host and the port.`);
}

async function secure(socket: Socket, target: Address, signal: AbortSignal): Promise<Socket> {
  const { host = '', sslmode, sslsni } = target;
  try {
    const secured = tls.connect({
      socket,
      host,
      servername: isIP(host) || sslsni === '0' ? undefined : host,
      ALPNProtocols: ['postgresql'],
      minVersion: target.ssl_min_protocol_version as tls.SecureVersion | undefined,
      maxVersion: target.ssl_max_protocol_version as tls.SecureVersion | undefined,
      checkServerIdentity: (_, certificate) => (sslmode === 'verify-full' ? nameFault(host, certificate) : undefined),
      ...trustOf(target),
      ...identityOf(target),
    });
    await once(secured.on('error', ignore), 'secureConnect', { signal });
    return secured;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new TlsFailure(() => tlsFault(error, target), { cause: error });
  }
}

/** As in libpq, a root file that exists is used in every mode. */
function trustOf({ sslmode = '', sslrootcert = '', sslcrl = '' }: Address): tls.ConnectionOptions {
  const crl = existsSync(sslcrl) ? readFileSync(sslcrl, 'utf8').split(/(?=-----BEGIN X509 CRL)/) : undefined;
  if (sslrootcert === 'system') return { rejectUnauthorized: true, crl };
  if (existsSync(sslrootcert)) return { rejectUnauthorized: true, crl, ca: readFileSync(sslrootcert) };
  if (!sslmode.startsWith('verify')) return { rejectUnauthorized: false };
  throw new TlsFailure(
    () =>
      t`sslmode=${sslmode} needs a root certificate, and ${sslrootcert || '~/.postgresql/root.crt'} does not exist. Name the file in sslrootcert, or set sslrootcert=system for a public authority.`,
  );
}

function identityOf({ sslcert = '', sslkey = '', sslpassword }: Address): tls.ConnectionOptions {
  if (!existsSync(sslcert)) return {};
  if (!existsSync(sslkey))
    throw new TlsFailure(() => t`The key of the certificate ${sslcert} was not found. Name its file in sslkey.`);
  const { mode, uid } = statSync(sslkey);
  if (process.platform !== 'win32' && mode & (uid === 0 ? 0o037 : 0o077))
    throw new TlsFailure(() => t`Others can read the key ${sslkey}. Run chmod 600 on it.`);
  return { cert: readFileSync(sslcert), key: readFileSync(sslkey), passphrase: sslpassword };
}

/** libpq also finds an IP address in a DNS name, or in the common name if the certificate lists no address. */
function nameFault(host: string, certificate: tls.PeerCertificate): Error | undefined {
  const names = certificate.subjectaltname?.split(', ') ?? [];
  const isCommonName = certificate.subject?.CN === host && !names.some((name) => name.startsWith('IP Address:'));
  if (isIP(host) && (isCommonName || names.includes(`DNS:${host}`))) return undefined;
  return tls.checkServerIdentity(host, certificate);
}

function tlsFault(error: unknown, { host = '' }: Address): string {
  const code = codeOf(error) ?? '';
  const reason = (error as { reason?: string }).reason ?? messageOf(error);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return t`The server's certificate is not for ${host}. Use the host name that is in the certificate.`;
  if (/^(?!ERR_).*(CERT|UNABLE_TO|CRL)/.test(code))
    return t`The server's certificate is not trusted (${reason}). Name the authority that signed it in sslrootcert, or have it renewed.`;
  return t`TLS could not be set up (${reason}). Check sslcert, sslkey, sslpassword and the server's TLS settings.`;
}
