import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import type { ProxyServer } from './proxy';

/** An unused connection is closed before a NAT gateway can drop it in silence. */
const pooling = { keepAlive: true, timeout: 120_000 };

export interface Agents {
  httpAgent: HttpAgent;
  httpsAgent: HttpAgent;
}

/** `closing` ends the tunnels that the proxy has not yet granted. */
export function agentsFor(proxy: ProxyServer | undefined, closing: AbortSignal): Agents {
  if (!proxy) return { httpAgent: new HttpAgent(pooling), httpsAgent: new HttpsAgent(pooling) };
  // The password goes in a header, because the agents log their URL when DEBUG is set.
  const headers = proxy.login ? { 'Proxy-Authorization': `Basic ${proxy.login.token}` } : {};
  const options = { ...pooling, headers };
  const httpAgent = new HttpProxyAgent(proxy.origin, options);
  const httpsAgent = new HttpsProxyAgent(proxy.origin, options);
  httpsAgent.connectOpts.signal = closing;
  // This agent drops its options, and the idle limit with them.
  httpsAgent.options.timeout = pooling.timeout;
  // Left alone, both guess the scheme from the call stack, which a patched https module changes.
  httpAgent.isSecureEndpoint = (): boolean => false;
  httpsAgent.isSecureEndpoint = (): boolean => true;
  return { httpAgent, httpsAgent };
}
