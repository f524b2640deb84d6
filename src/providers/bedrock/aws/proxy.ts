import { unescape as decodeLeniently } from 'node:querystring';
import { t } from '../../../base/l10n';
import { ProviderError } from '../../shared/failure';

/* proxy-from-env is not used: it cannot take the editor's settings, and its NO_PROXY hosts cover no subdomains. */

/** The editor's http.proxy and http.noProxy. */
export interface ProxySettings {
  url?: string;
  noProxy?: string[];
}

export interface ProxyServer {
  /** Has no user name or password, so it can be shown. */
  origin: string;
  /** `token` is the user name and password as Basic authentication sends them. */
  login?: { password: string; token: string };
  /** The setting or variable that names it. */
  namedBy: string;
}

/** Given to the SDK's bundle, which has no translations and so cannot word a failure itself. */
export interface ProxyRules {
  proxyFor(target: URL): ProxyServer | undefined;
  loginRefused(proxy: ProxyServer): Error;
}

const loopback = /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost\.?)$/;

/** Undefined for a direct connection. Throws rather than bypass a proxy that cannot be used. */
export function proxyFor(target: URL, settings: ProxySettings, env: NodeJS.ProcessEnv): ProxyServer | undefined {
  // Lower case wins, as in curl.
  const variable = (name: string) => [name.toLowerCase(), name].find((spelling) => env[spelling]?.trim());
  const bypassed = settings.noProxy?.length ? settings.noProxy : env[variable('NO_PROXY') ?? '']?.split(/[\s,]+/);
  if (bypassed?.some((entry) => covers(entry.trim().toLowerCase(), target))) return undefined;
  if (settings.url?.trim()) return parseProxy(settings.url.trim(), t`the setting http.proxy`);
  const name = variable(target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  return name && !loopback.test(target.hostname) ? parseProxy(String(env[name]).trim(), name) : undefined;
}

/** For HTTP 407. */
export function loginRefused({ origin, login, namedBy }: ProxyServer): ProviderError {
  const cause = login
    ? t`The proxy ${origin} does not accept the user name and password.`
    : t`The proxy ${origin} asks for a user name and password.`;
  return new ProviderError('unreachable', t`${cause} Give them in ${namedBy}, as http://USER:PASSWORD@HOST:PORT.`);
}

function parseProxy(value: string, namedBy: string): ProxyServer {
  const text = value.includes('://') ? value : `http://${value}`;
  const url = /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  // An @ after the host means that a / ? or # in the password has cut it short, and part of it now looks like a port.
  if (!url || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new ProviderError(
      'unreachable',
      t`The proxy in ${namedBy} is not an http or https URL. Correct it, and percent-encode any password in it.`,
    );
  }
  const [user, password] = [decodeLeniently(url.username), decodeLeniently(url.password)];
  const token = Buffer.from(`${user}:${password}`).toString('base64');
  return { origin: url.origin, namedBy, ...((user || password) && { login: { password, token } }) };
}

/** An entry is `*`, or a host with an optional port. A host covers its subdomains, with or without `.` or `*.`. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  if (entry === '*' || `[${entry}]` === hostname) return true;
  const [, host, entryPort] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (!host || (entryPort && entryPort !== (port || (protocol === 'https:' ? '443' : '80')))) return false;
  return hostname === host || hostname.endsWith(`.${host}`);
}
