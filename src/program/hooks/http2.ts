import http2, { type ClientHttp2Session, type ClientSessionRequestOptions, type OutgoingHttpHeaders } from 'node:http2';
import { relayPath } from './relay-path';

/** What a client does to a new session before its first request. */
const setUp = new Set<string | symbol>(['on', 'once', 'addListener', 'ref', 'unref', 'settings', 'setTimeout']);

export function redirectHttp2(relay: URL): void {
  http2.connect = new Proxy(http2.connect, {
    apply(connect, self, given: [unknown, { createConnection?: unknown }?]) {
      const [authority, options] = given;
      const connectReal = (): ClientHttp2Session => Reflect.apply(connect, self, given);
      // gRPC brings a socket that is already connected.
      if (options?.createConnection || !URL.canParse(String(authority))) return connectReal();
      const onConnect = given.find((argument) => typeof argument === 'function') as (() => void) | undefined;
      return lateSession(relay, new URL(String(authority)), (toRelay, isFirst) => {
        if (toRelay) return connect(relay.origin, {}, isFirst ? onConnect : undefined);
        return isFirst
          ? connectReal()
          : Reflect.apply(
              connect,
              self,
              given.filter((each) => each !== onConnect),
            );
      });
    },
  });
}

/**
 * Only a request's path tells a model call from any other, so the session connects at its first request, or else at
 * the end of this tick. A later request that belongs at the other place gets a session of its own.
 */
function lateSession(
  relay: URL,
  meant: URL,
  connect: (toRelay: boolean, isFirst: boolean) => ClientHttp2Session,
): ClientHttp2Session {
  const waiting: ((session: ClientHttp2Session) => void)[] = [];
  let first: { session: ClientHttp2Session; toRelay: boolean } | undefined;

  function connected(toRelay = false): ClientHttp2Session {
    if (!first) {
      first = { session: connect(toRelay, true), toRelay };
      for (const step of waiting) step(first.session);
    }
    return first.session;
  }

  function request(headers: OutgoingHttpHeaders = {}, options?: ClientSessionRequestOptions) {
    const url = `${meant.origin}${headers[':path']}`;
    const path = relayPath(relay, String(headers[':method']), url, () => Object.keys(headers));
    const sent = path ? { ...(!headers.host && { ':authority': meant.host }), ...headers, ':path': path } : headers;
    const session = connected(Boolean(path));
    if (first?.toRelay === Boolean(path)) return session.request(sent, options);
    // The stream reports its session's error too.
    const other = connect(Boolean(path), false).on('error', () => {});
    return other.request(sent, options).once('close', () => other.close());
  }

  process.nextTick(connected);
  const late = new Proxy({} as ClientHttp2Session, {
    get(_, name) {
      if (name === 'request') return request;
      if (!first && (name === 'destroyed' || name === 'closed')) return false;
      if (!first && setUp.has(name)) {
        return (...given: unknown[]) => {
          waiting.push((session) => Reflect.apply(Reflect.get(session, name), session, given));
          return late;
        };
      }
      const session = connected();
      const value = Reflect.get(session, name);
      if (typeof value !== 'function' || name === 'constructor') return value;
      return (...given: unknown[]) => {
        const result = Reflect.apply(value, session, given);
        return result === session ? late : result;
      };
    },
    set: (_, name, value) => Reflect.set(connected(), name, value),
    has: (_, name) => name in connected(),
    getPrototypeOf: () => Object.getPrototypeOf(connected()),
  }) as ClientHttp2Session;
  return late;
}
