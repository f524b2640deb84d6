import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Client, ClientConfig } from 'pg';
import { codeOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { longestTimerMs } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import { type Address, defaultConnectSeconds, isSocketFolder } from './address';
import { cannotConnect, isServerError, NoPassword, Refusal, TlsFailure } from './errors';
import { passwordIn } from './libpq-files';
import { targetsOf } from './resolve';
import { type Backend, greet } from './settings';
import { type Encryption, openSocket } from './socket';

/** A connection that has logged in. */
export interface Link {
  client: Client;
  socket: Socket;
  /** The one server that was reached, by its IP address. */
  target: Address;
  backend: Backend;
}

const asText = { getTypeParser: () => (text: string) => text };

/** Tries the address's servers in turn, as libpq does. */
export async function connect(address: Address, signal?: AbortSignal): Promise<Link> {
  const { target_session_attrs: wanted = 'any' } = address;
  let failure: unknown;
  for (const kind of wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted]) {
    for (const target of targetsOf(address)) {
      try {
        const link = await inTime(target, signal, (deadline) => negotiate(target, deadline));
        if (link.backend.kinds.includes(kind)) return link;
        void link.client.end();
        throw new Refusal(() => t`It is not ${kind}, as target_session_attrs asks. Name a server that is.`);
      } catch (error) {
        if (signal?.aborted) throw new Interrupted('cancelled');
        failure = cannotConnect(target, error);
        // A server that has answered and refused the login ends the search.
        if (error instanceof NoPassword || (isServerError(error) && error.code !== '57P03')) throw failure;
      }
    }
  }
  throw failure;
}

async function inTime<T>(
  { connect_timeout: seconds = defaultConnectSeconds }: Address,
  signal: AbortSignal | undefined,
  work: (deadline: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const deadline = new AbortController();
  const abort = (): void => deadline.abort();
  const timer = Number(seconds) > 0 ? setTimeout(abort, Math.min(Number(seconds) * 1000, longestTimerMs)) : undefined;
  signal?.addEventListener('abort', abort);
  try {
    return await work(deadline.signal);
  } catch (error) {
    if (!deadline.signal.aborted) throw error;
    throw new Refusal(
      () =>
        t`The server did not answer in ${seconds} s. Check the host, the port, and your firewall or VPN, or raise connect_timeout.`,
    );
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

/** `prefer` and `allow` try the other way when the first is refused. A wrong password is not sent a second time. */
async function negotiate(target: Address, signal: AbortSignal): Promise<Link> {
  const { host = '', hostaddr, sslmode = 'prefer' } = target;
  if (sslmode === 'disable' || (!hostaddr && isSocketFolder(host))) return logIn(target, 'none', signal);
  if (sslmode !== 'prefer' && sslmode !== 'allow') return logIn(target, 'required', signal);
  try {
    return await logIn(target, sslmode === 'prefer' ? 'offered' : 'none', signal);
  } catch (first) {
    if (!(first instanceof TlsFailure || /^(28000|ERR_SSL_)/.test(codeOf(first) ?? ''))) throw first;
    return logIn(target, sslmode === 'prefer' ? 'none' : 'offered', signal).catch((second: unknown) => {
      throw codeOf(second) === '28000' ? first : second;
    });
  }
}

async function logIn(target: Address, encryption: Encryption, signal: AbortSignal): Promise<Link> {
  const { default: pg } = await import('pg');
  const socket = await openSocket(target, encryption, signal);
  const { user = '', passfile, channel_binding: binding } = target;
  const canBind = socket instanceof TLSSocket && binding !== 'disable';
  let [willBind, isBound] = [false, false];
  const unbound = (): Refusal =>
    new Refusal(
      () =>
        t`The server does not offer what channel_binding=require asks for. It needs TLS, and a password stored as scram-sha-256.`,
    );
  // `pg` fills in from the PG variables whatever it is not given, so it gets every choice, and no startup option.
  const config: ClientConfig & { sslnegotiation: string } = {
    stream: () => Object.assign(socket, { connect: () => process.nextTick(() => socket.emit('connect')) }),
    ssl: false,
    sslnegotiation: 'postgres',
    enableChannelBinding: canBind,
    user,
    types: asText,
    password() {
      const password = target.password ?? (passfile && passwordIn(passfile, target));
      if (password) return password;
      throw new NoPassword(
        () =>
          t`The server asks for the password of ${user}. Put it in the URL, PGPASSWORD or ~/.pgpass. In the editor, run "Spotter: Set Database Password".`,
      );
    },
  };
  const client = Object.assign(new pg.Client(config), { getStartupConf: () => startupOf(target) });
  // A session listens for these later. Until then a failure reaches whoever waits for the answer.
  client.on('error', () => undefined);
  client.connection
    .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      willBind = canBind && mechanisms.includes('SCRAM-SHA-256-PLUS');
      if (binding === 'require' && !willBind) socket.destroy(unbound());
    })
    .on('authenticationSASLFinal', () => {
      isBound = willBind;
    });
  for (const weaker of binding === 'require' ? ['authenticationCleartextPassword', 'authenticationMD5Password'] : [])
    client.connection.on(weaker, () => socket.destroy(unbound()));
  try {
    await client.connect();
    if (binding === 'require' && !isBound) throw unbound();
    const reached = { ...target, hostaddr: socket.remoteAddress ?? '' };
    return { client, socket, target: reached, backend: await greet(client, target) };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** `pg` adds client_encoding=UTF8. */
function startupOf({ user, dbname, application_name = 'spotter', options, timezone, datestyle }: Address): object {
  const parameters = { user, database: dbname, application_name, options, TimeZone: timezone, DateStyle: datestyle };
  return Object.fromEntries(Object.entries(parameters).filter(([, value]) => value));
}
