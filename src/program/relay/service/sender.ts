import { t } from '../../../base/l10n';
import { loginRefused, type ProxyRules, proxyFor } from '../../../providers/bedrock/aws/proxy';
import { signatureOf } from '../credentials';
import { readableEncodings } from '../encodings';
import { changing, type HeaderList, header, without } from '../headers';
import type { RelayOptions } from '../relay-types';
import type { Settings } from '../variables/settings';
import { trustFor } from './certificates';
import type { Destination } from './destination';
import { Http1Pool } from './http1-pool';
import { Http2Pool } from './http2-pool';
import type { ServiceReply, ServiceRequest } from './service-types';
import { Signer } from './signer';

/** A request as it came from the program. */
export interface Received extends Omit<ServiceRequest, 'url' | 'path'> {
  destination: Destination;
  /** As `Date.now` gave it. */
  arrival: number;
}

export interface SendOptions {
  /** A body in place of the program's. */
  changed?: Buffer;
  /** The relay reads the reply, so it must come in an encoding that the relay knows. */
  isRead: boolean;
  signal: AbortSignal;
}

/** AWS refuses a signature after five minutes, and a stop can be longer. */
const signatureLifeMs = 4 * 60_000;

/** In a case's run, the program signs with the case's time. */
function signedAt({ headers, arrival }: Received): number {
  const time = header(headers, 'x-amz-date')?.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)/, '$1-$2-$3:$4:');
  return Date.parse(time ?? '') || arrival;
}

/** Sends a program's requests on, changed no more than they must be. */
export class Sender {
  private readonly http1: Http1Pool;
  private readonly http2: Http2Pool;
  private readonly signer: Signer;
  private readonly rules: ProxyRules;

  constructor(
    private readonly options: RelayOptions,
    settings: Settings,
    private readonly relay: URL,
  ) {
    const { environment, folder } = options;
    const trust = trustFor(folder, environment);
    this.rules = { proxyFor: (target) => proxyFor(target, options.proxy?.() ?? {}, environment), loginRefused };
    this.http1 = new Http1Pool(trust);
    this.http2 = new Http2Pool(trust);
    this.signer = new Signer(options, settings, this.rules);
  }

  /** Rejects when the service cannot be reached. */
  async send(received: Received, options: SendOptions): Promise<ServiceReply | { refusal: string }> {
    const { url, refusal, isByVariable } = received.destination;
    if (this.options.isOffline)
      return { refusal: t`A replay reaches no service, and only model calls are recorded. Run this case live.` };
    if (refusal) return { refusal };
    let request = this.requestFor(received, options);
    const signature = signatureOf(received.headers);
    const mustSign = isByVariable || options.changed;
    if (signature && (mustSign || Math.abs(Date.now() - signedAt(received)) > signatureLifeMs)) {
      const signed = await this.signer.sign(request, signature);
      if (!signed && mustSign) return { refusal: cannotSign(isByVariable) };
      request = signed ?? request;
    }
    options.signal.throwIfAborted();
    // A signature can cover HTTP/2's :authority, and a server may speak only one version.
    const pool = request.isHttp2 ? this.http2 : this.http1;
    const reply = await pool.send(request, this.rules.proxyFor(url), options.signal);
    return { ...reply, headers: this.withLocation(reply.headers, received) };
  }

  close(): void {
    this.http1.close();
    this.http2.close();
    this.signer.close();
  }

  private requestFor({ destination, ...received }: Received, { changed, isRead }: SendOptions): ServiceRequest {
    const { url, path, isByVariable } = destination;
    const bytes = changed ?? received.bytes;
    let headers = without(received.headers, 'host', 'content-length', ...(changed ? ['content-encoding'] : []));
    if (bytes.length > 0 || !/^(GET|HEAD|DELETE)$/.test(received.method))
      headers.push(['content-length', String(bytes.length)]);
    if (isRead && !signatureOf(headers)?.signedHeaders.includes('accept-encoding'))
      headers = changing(headers, 'accept-encoding', readableEncodings);
    const host = isByVariable || received.host === this.relay.host ? url.host : received.host;
    return { ...received, url, path, host, headers, bytes };
  }

  /**
   * The relay follows no redirect: the program does, by its own rules for keys. One that takes the relay for the
   * service is sent back to the relay, if the service has sent it no further than its own host.
   */
  private withLocation(headers: HeaderList, { destination: { url }, host }: Received): HeaderList {
    if (host !== this.relay.host) return headers;
    return changing(headers, 'location', (location) => {
      if (!URL.canParse(location, url.href)) return location;
      const next = new URL(location, url);
      if (next.origin !== url.origin) return next.href;
      return `${this.relay.href}/${next.protocol.slice(0, -1)}/${next.host}${next.pathname}${next.search}`;
    });
  }
}

function cannotSign(isByVariable: boolean): string {
  const cause = isByVariable
    ? t`The program signed its request for Spotter's relay, so it must be signed again for AWS.`
    : t`The request now holds recorded results or an edited reply, so it must be signed again for AWS.`;
  return t`${cause} Spotter did not find the AWS key that the program used, and signs with no other. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY before you start ("aws configure export-credentials --format env" prints them), or use a Bedrock API key.`;
}
