import type { ProxyServer } from './proxy';

export type CredentialSource = 'environment' | 'profile' | 'web-identity' | 'container' | 'instance';

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** Where a call goes, and as whom. */
export interface Account {
  region: string;
  endpoint: string | undefined;
  /** The proxy for Bedrock's own address. */
  proxy: ProxyServer | undefined;
  profile: string;
  source: CredentialSource | 'api-key';
  identity: Keys | { apiKey: string };
  /** Changes when the user's AWS variables or files do. It holds credentials. */
  fingerprint: string;
}
