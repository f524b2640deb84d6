/** The only way into the AWS SDK. It is a bundle of its own, loaded on first use, and holds no policy. */
import {
  BedrockRuntimeClient,
  ConverseCommand,
  type ConverseResponse,
  ConverseStreamCommand,
  type ConverseStreamOutput,
} from '@aws-sdk/client-bedrock-runtime';
import { state as nodeVersionNotice } from '@aws-sdk/core/client';
import { fromEnv } from '@aws-sdk/credential-provider-env';
import { fromIni } from '@aws-sdk/credential-provider-ini';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { fromTokenFile } from '@aws-sdk/credential-provider-web-identity';
import { loadConfig, NODE_REGION_CONFIG_OPTIONS, parseKnownFiles } from '@smithy/core/config';
import type { WireRequest } from '../wire-types';
import type { Account, CredentialSource, Keys } from './account';
import { Connections, logger } from './connections';
import type { Profiles } from './profiles';
import type { ProxyRules } from './proxy';

// The SDK's own switch for this notice is a variable, and the environment is shared with other extensions.
nodeVersionNotice.warningEmitted = true;

/** Before the length is counted and the request is signed. */
const beforeSigning = { step: 'build', priority: 'high' } as const;

/** For Bedrock, STS and SSO alike. The mode is fixed because `defaults_mode = auto` asks instance metadata. */
const commonConfig = { logger, defaultsMode: 'standard', maxAttempts: 1 } as const;

const credentialProviders = {
  environment: fromEnv,
  profile: fromIni,
  'web-identity': fromTokenFile,
  container: defaultProvider,
  instance: defaultProvider,
};

type Unsigned = Parameters<Awaited<ReturnType<BedrockRuntimeClient['config']['signer']>>['sign']>[0];

export class AwsClient {
  private readonly connections: Connections;
  private last: { settings: string; client: BedrockRuntimeClient } | undefined;

  constructor(proxyRules: ProxyRules) {
    this.connections = new Connections(proxyRules);
  }

  /** Also renews the SDK's copy of the files, which it would otherwise keep for the life of the process. */
  readProfiles(): Promise<Profiles> {
    return parseKnownFiles({ ignoreCache: true });
  }

  /** Ends in an instance-metadata lookup. */
  instanceRegion(profile: string): Promise<string> {
    return loadConfig(NODE_REGION_CONFIG_OPTIONS, { profile })();
  }

  /** Asks one credential source. */
  async keysFrom(source: CredentialSource, profile: string, region: string): Promise<Keys> {
    // The SDK's credential providers wrap what a request throws, so a proxy's failure is noted on its way.
    let proxyError: unknown;
    const handle: Connections['handle'] = (...request) =>
      this.connections.handle(...request).catch((error: unknown) => {
        // `instanceof` would not do: this bundle does not share the class ProviderError.
        if (error instanceof Error && 'failure' in error) proxyError = error;
        throw error;
      });
    const init = { profile, logger, clientConfig: { ...commonConfig, requestHandler: { handle } } };
    // A sign-in client that is given no region asks instance metadata for one.
    const caller = { callerClientConfig: { profile, region: async (): Promise<string> => region } };
    return credentialProviders[source](init)(caller).catch((error: unknown) => {
      throw proxyError ?? error;
    });
  }

  async *stream(account: Account, request: WireRequest, abortSignal: AbortSignal): AsyncIterable<ConverseStreamOutput> {
    const command = new ConverseStreamCommand({ modelId: request.modelId });
    command.middlewareStack.add(withBody(request), beforeSigning);
    const response = await this.clientFor(account).send(command, { abortSignal });
    yield* response.stream ?? [];
  }

  converse(account: Account, request: WireRequest, abortSignal: AbortSignal): Promise<ConverseResponse> {
    const command = new ConverseCommand({ modelId: request.modelId });
    command.middlewareStack.add(withBody(request), beforeSigning);
    return this.clientFor(account).send(command, { abortSignal });
  }

  /** The request's headers, with a signature for this region and service. */
  async sign(
    request: Unsigned,
    credentials: Keys,
    scope: { region: string; service: string },
  ): Promise<Record<string, string>> {
    const { region, service } = scope;
    const { config } = new BedrockRuntimeClient({
      ...commonConfig,
      requestHandler: this.connections,
      region,
      credentials,
    });
    const signed = await (await config.signer()).sign(request, { signingRegion: region, signingService: service });
    return signed.headers;
  }

  close(): void {
    this.connections.close();
  }

  /** A new client slows each cycle measurably, so the last one is used again until its settings change. */
  private clientFor(account: Account): BedrockRuntimeClient {
    const settings = JSON.stringify(account);
    if (this.last?.settings !== settings) this.last = { settings, client: this.newClient(account) };
    return this.last.client;
  }

  private newClient({ region, endpoint, profile, identity }: Account): BedrockRuntimeClient {
    return new BedrockRuntimeClient({
      ...commonConfig,
      requestHandler: this.connections,
      region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      profile,
      // What the SDK has learnt about this computer's clock from AWS's answers.
      systemClockOffset: this.last?.client.config.systemClockOffset ?? 0,
      ...('apiKey' in identity
        ? { token: { token: identity.apiKey }, authSchemePreference: ['httpBearerAuth'] }
        : { credentials: { ...identity }, authSchemePreference: ['sigv4'] }),
    });
  }
}

/** Sends the request as the log records it. The SDK's own input would need its base64 fields turned back into bytes. */
function withBody({ modelId: _inPath, ...body }: WireRequest) {
  return <Arguments extends { request: unknown }, Result>(next: (given: Arguments) => Result) =>
    (given: Arguments): Result => {
      const request = given.request as { headers: Record<string, string>; body: unknown };
      request.headers['content-type'] = 'application/json';
      request.body = Buffer.from(JSON.stringify(body));
      return next(given);
    };
}
