import type { Keys } from '../../../providers/bedrock/aws/account';
import { AccountResolver } from '../../../providers/bedrock/aws/account-resolver';
import type { AwsClient } from '../../../providers/bedrock/aws/client';
import type { ProxyRules } from '../../../providers/bedrock/aws/proxy';
import type * as Bundle from '../../../providers/bedrock/sdk';
import { loadBundle } from '../../../providers/shared/load-bundle';
import type { Signature } from '../credentials';
import { header, without } from '../headers';
import type { RelayOptions } from '../relay-types';
import { type Settings, writtenAwsKeys } from '../variables/settings';
import type { ServiceRequest } from './service-types';

/**
 * Signs a request again with the program's own AWS key. A different key could belong to a different account, so one is
 * used only when both keys are temporary: SSO and assumed roles give each process a key of its own.
 */
export class Signer {
  private sdk: { aws: AwsClient; accounts: AccountResolver } | undefined;

  constructor(
    private readonly options: RelayOptions,
    private readonly settings: Settings,
    private readonly proxyRules: ProxyRules,
  ) {}

  /** Undefined when that key's secret is not found. */
  async sign(request: ServiceRequest, signature: Signature): Promise<ServiceRequest | undefined> {
    const keys = await this.keysFor(signature);
    if (!keys) return undefined;
    const { method, url, path, host, isHttp2, bytes } = request;
    const isOwn = keys.accessKeyId === signature.keyId;
    if (!isOwn) this.options.onNotice?.({ code: 'other_aws_key', profile: this.settings.namedProfile ?? 'default' });
    // A session token belongs to its key.
    const replaced = [
      'authorization',
      'x-amz-date',
      'x-amz-content-sha256',
      ...(isOwn ? [] : ['x-amz-security-token']),
    ];
    const kept = without(request.headers, ...replaced);
    const covered = signature.signedHeaders.flatMap((name) => {
      const value = header(kept, name);
      return value === undefined ? [] : [[name, value]];
    });
    const query = Object.fromEntries([...url.searchParams.keys()].map((name) => [name, url.searchParams.getAll(name)]));
    const headers = { ...Object.fromEntries(covered), [isHttp2 ? ':authority' : 'host']: host };
    const { protocol, hostname } = url;
    const unsigned = { method, protocol, hostname, path: path.replace(/\?.*/, ''), query, headers, body: bytes };
    const { accessKeyId, secretAccessKey } = keys;
    const credentials = isOwn ? { accessKeyId, secretAccessKey } : keys;
    const signed = await this.loadSdk().aws.sign(unsigned, credentials, signature);
    return { ...request, headers: [...kept, ...Object.entries(signed).filter(([name]) => !(name in headers))] };
  }

  close(): void {
    this.sdk?.aws.close();
  }

  private async keysFor({ keyId, region }: Signature): Promise<Keys | undefined> {
    const written = writtenAwsKeys(this.settings).find(({ accessKeyId }) => accessKeyId === keyId);
    if (written) return written;
    // A helper program, a container or an instance may give the same key to whoever asks.
    const model = { provider: 'bedrock', region, profile: this.settings.namedProfile } as const;
    const account = await this.loadSdk()
      .accounts.resolve(model)
      .catch(() => undefined);
    const identity = account?.identity;
    if (!identity || !('accessKeyId' in identity)) return undefined;
    const areTemporary = [keyId, identity.accessKeyId].every((id) => id.startsWith('ASIA'));
    return identity.accessKeyId === keyId || areTemporary ? identity : undefined;
  }

  private loadSdk(): { aws: AwsClient; accounts: AccountResolver } {
    if (!this.sdk) {
      const aws = new (loadBundle<typeof Bundle>(this.options.dist, 'bedrock.js').AwsClient)(this.proxyRules);
      const instanceMetadata = (): boolean => this.options.instanceMetadata?.() ?? false;
      this.sdk = { aws, accounts: new AccountResolver(aws, instanceMetadata, this.proxyRules) };
    }
    return this.sdk;
  }
}
