/** Part of the SDK's bundle: only client.ts may import it. */
import { setMaxListeners } from 'node:events';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { agentsFor } from './agents';
import type { ProxyRules, ProxyServer } from './proxy';

const ignore = (): void => {};
/** Without a logger the SDK warns on the console. */
export const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/**
 * The SDK's request handler: kept-alive connections, in one pool for each proxy. It uses agents and opens no socket
 * itself, so that VS Code, which patches http and https, can put in an agent with the system's proxy and certificates.
 */
export class Connections extends NodeHttpHandler {
  private readonly pools = new Map<string, NodeHttpHandler>();
  private readonly closing = new AbortController();

  constructor(private readonly rules: ProxyRules) {
    super({ logger });
    // Every connection to a proxy listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.closing.signal);
  }

  /** The proxy is chosen for each request, because Bedrock, STS and SSO are different hosts. */
  override async handle(
    ...[request, options]: Parameters<NodeHttpHandler['handle']>
  ): ReturnType<NodeHttpHandler['handle']> {
    const { protocol, hostname, port } = request;
    const proxy = this.rules.proxyFor(new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}`));
    const result = await this.pool(proxy).handle(request, options);
    if (!proxy || result.response.statusCode !== 407) return result;
    result.response.body.destroy();
    throw this.rules.loginRefused(proxy);
  }

  close(): void {
    for (const pool of this.pools.values()) pool.destroy();
    // A tunnel that the proxy has not yet granted is in no pool.
    this.closing.abort();
  }

  private pool(proxy: ProxyServer | undefined): NodeHttpHandler {
    const key = JSON.stringify([proxy?.origin, proxy?.login]);
    const pool =
      this.pools.get(key) ??
      new NodeHttpHandler({ ...agentsFor(proxy, this.closing.signal), logger, socketTimeout: 0 });
    this.pools.set(key, pool);
    return pool;
  }
}
