import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { type Agents, agentsFor } from '../../../providers/bedrock/aws/agents';
import { loginRefused, type ProxyServer } from '../../../providers/bedrock/aws/proxy';
import { endToEnd, headerRecord } from '../headers';
import type { Trust } from './certificates';
import type { ServiceReply, ServiceRequest } from './service-types';

/** Kept-alive HTTP/1.1 connections, in one pool for each proxy. */
export class Http1Pool {
  private readonly pools = new Map<string, Agents>();
  private readonly closing = new AbortController();

  constructor(private readonly trust: Trust) {
    setMaxListeners(0, this.closing.signal);
  }

  async send(request: ServiceRequest, proxy: ProxyServer | undefined, signal: AbortSignal): Promise<ServiceReply> {
    const { method, url, path, host, bytes } = request;
    const { hostname, port } = urlToHttpOptions(url);
    const { httpAgent, httpsAgent } = this.agents(proxy);
    const headers = headerRecord([['Host', host], ...request.headers]);
    const options = { hostname, port, method, path, headers, signal };
    // Through a tunnel, the agent would check an IP address's certificate against `localhost`.
    const checkServerIdentity: typeof tls.checkServerIdentity = (_, cert) =>
      tls.checkServerIdentity(String(hostname), cert);
    const identity = proxy && isIP(String(hostname)) ? { checkServerIdentity } : {};
    const secure = () => ({ ...options, ...identity, agent: httpsAgent, secureContext: this.trust() });
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = url.protocol === 'https:' ? https.request(secure()) : http.request({ ...options, agent: httpAgent });
      // A request that still waits for a proxy's tunnel does not report its abort.
      signal.addEventListener('abort', () => reject(signal.reason));
      sent.on('response', resolve).on('error', reject).setNoDelay(true);
      sent.end(bytes);
    });
    if (proxy && reply.statusCode === 407) {
      reply.destroy();
      throw loginRefused(proxy);
    }
    return { status: reply.statusCode ?? 0, headers: endToEnd(reply.rawHeaders), body: reply };
  }

  close(): void {
    for (const agents of this.pools.values()) for (const agent of Object.values(agents)) agent.destroy();
    this.closing.abort();
  }

  private agents(proxy: ProxyServer | undefined): Agents {
    const key = JSON.stringify([proxy?.origin, proxy?.login]);
    const agents = this.pools.get(key) ?? agentsFor(proxy, this.closing.signal);
    this.pools.set(key, agents);
    return agents;
  }
}
