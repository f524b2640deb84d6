import { unescape as decodeLeniently } from 'node:querystring';
import { t } from '../../base/l10n';
import { escapeRegExp } from '../../base/text';
import { Failed } from '../failed';

/** The editor's http.proxy and http.noProxy. */
export interface ProxySettings {
  url?: string;
  noProxy?: string[];
}

export interface ProxyServer {
  /** Has no user name or password, so it can be shown. */
  origin: string;
  /** The value of Proxy-Authorization. */
  authorization?: string;
  /** The setting or variable that names it. */
  namedBy: string;
}

/** Chooses the proxy for each request of one call, and remembers what a failure's wording needs. */
export class Route {
  /** The proxy of the latest request. */
  proxy: ProxyServer | undefined;
  /** Kept here because the SDK's credential providers wrap what is thrown through them. */
  failed: Failed | undefined;
  private readonly secrets = new Set<string>();

  constructor(
    private readonly settings: ProxySettings | undefined,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Undefined for a direct connection. Throws rather than go round a proxy that cannot be used. */
  proxyFor(target: URL): ProxyServer | undefined {
    const named = this.isExempt(target) ? undefined : this.namedFor(target);
    this.proxy = named && this.parse(...named);
    return this.proxy;
  }

  /** For HTTP 407. */
  loginRefused({ origin, authorization, namedBy }: ProxyServer): Failed {
    const cause = authorization
      ? t`The proxy ${origin} does not accept the user name and password.`
      : t`The proxy ${origin} asks for a user name and password.`;
    return this.fail(t`${cause} Give them in ${namedBy}, as http://USER:PASSWORD@HOST:PORT.`);
  }

  /** A proxy's error page can repeat the password. A short one is hidden only as a whole word, to keep the text legible. */
  hidePassword(text: string): string {
    let safe = text;
    for (const secret of this.secrets) {
      const literal = escapeRegExp(secret);
      safe = safe.replace(new RegExp(secret.length < 8 ? `(?<!\\w)${literal}(?!\\w)` : literal, 'g'), '[hidden]');
    }
    return safe;
  }

  private namedFor({ protocol, hostname }: URL): [name: string, value: string] | undefined {
    const configured = this.settings?.url?.trim();
    if (configured) return [t`the setting http.proxy`, configured];
    if (/^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost\.?)$/.test(hostname)) return undefined;
    return this.variable(protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  }

  private isExempt(target: URL): boolean {
    const configured = this.settings?.noProxy;
    const entries = configured?.length ? configured : (this.variable('NO_PROXY')?.[1].split(/[\s,]+/) ?? []);
    return entries.some((entry) => covers(entry.trim().toLowerCase(), target));
  }

  /** Lower case wins, as in curl. */
  private variable(upperCase: string): [name: string, value: string] | undefined {
    for (const name of [upperCase.toLowerCase(), upperCase]) {
      const value = this.env[name]?.trim();
      if (value) return [name, value];
    }
    return undefined;
  }

  private parse(namedBy: string, value: string): ProxyServer {
    const text = value.includes('://') ? value : `http://${value}`;
    const url = /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
    // An @ after the host means that a / ? or # in the password has cut it short, and part of it now looks like a port.
    if (!url || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
      throw this.fail(
        t`The proxy in ${namedBy} is not an http or https URL. Correct it, and percent-encode any password in it.`,
      );
    }
    const { origin, username, password } = url;
    if (!username && !password) return { origin, namedBy };
    const login = Buffer.from(`${decodeLeniently(username)}:${decodeLeniently(password)}`).toString('base64');
    for (const secret of [login, password, decodeLeniently(password)]) if (secret) this.secrets.add(secret);
    return { origin, namedBy, authorization: `Basic ${login}` };
  }

  private fail(message: string): Failed {
    this.failed = new Failed('unreachable', message);
    return this.failed;
  }
}

/** An entry is `*`, or a host with an optional port. A host covers its subdomains, with or without `.` or `*.`. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  if (entry === '*' || `[${entry}]` === hostname) return true;
  const [, host, entryPort] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (!host || (entryPort && entryPort !== (port || (protocol === 'https:' ? '443' : '80')))) return false;
  return hostname === host || hostname.endsWith(`.${host}`);
}
