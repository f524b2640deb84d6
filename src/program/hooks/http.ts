import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { relayPath } from './relay-path';

type OnResponse = (response: IncomingMessage) => void;

const { request: realRequest } = http;
/** The program's own agents, and the global one, may lead to a proxy. */
const agent = new http.Agent({ keepAlive: true });

/** `host` is the one that the program meant. */
export function requestRelay(
  relay: URL,
  host: string,
  options: RequestOptions,
  onResponse?: OnResponse,
): ClientRequest {
  const { method, path, headers, auth, signal, timeout } = options;
  const to = { host: relay.hostname, port: relay.port, agent, setHost: false };
  const request = realRequest({ ...to, method, path, headers, auth, signal, timeout }, onResponse);
  if (!request.headersSent && !request.hasHeader('host')) request.setHeader('host', host);
  return request;
}

export function redirectHttp(relay: URL): void {
  for (const [library, protocol] of [[http, 'http:'] as const, [https, 'https:'] as const]) {
    library.request = new Proxy(library.request, {
      apply(request, self, given: unknown[]) {
        const options = optionsOf(given);
        const url = urlOf(options, protocol);
        const path = relayPath(relay, String(options.method ?? 'GET'), url, () => headerNames(options));
        if (!path || options.socketPath || !URL.canParse(url)) return Reflect.apply(request, self, given);
        const onResponse = given.find((argument) => typeof argument === 'function') as OnResponse | undefined;
        return requestRelay(relay, new URL(url).host, { ...options, path }, onResponse);
      },
    });
  }
}

function optionsOf([first, second]: unknown[]): RequestOptions {
  const url = typeof first === 'string' && URL.canParse(first) ? new URL(first) : first;
  return url instanceof URL ? { ...urlToHttpOptions(url), ...(second as object) } : { ...(first as object) };
}

function urlOf({ protocol, hostname, host, port, path }: RequestOptions, defaultProtocol: string): string {
  // A request to a proxy names its whole address.
  if (!String(path).startsWith('/')) return String(path);
  const name = String(hostname || host || 'localhost');
  return `${protocol ?? defaultProtocol}//${/^[^[]*:.*:/.test(name) ? `[${name}]` : name}${port ? `:${port}` : ''}${path}`;
}

function headerNames({ headers }: RequestOptions): string[] {
  return Array.isArray(headers) ? headers.flat() : Object.keys(headers ?? {});
}
