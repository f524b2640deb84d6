/** The only way into the AWS SDK. It is a bundle of its own, loaded on first use, and holds no policy. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import {
  BedrockRuntimeClient,
  type BedrockRuntimeClientConfig,
  ConverseCommand,
  type ConverseResponse,
  ConverseStreamCommand,
  type ConverseStreamOutput,
} from '@aws-sdk/client-bedrock-runtime';
import { state as nodeVersionNotice } from '@aws-sdk/core/client';
import { fromEnv } from '@aws-sdk/credential-provider-env';
import { getHomeDir, loadConfig, NODE_REGION_CONFIG_OPTIONS, parseKnownFiles } from '@smithy/core/config';
import type { Account, CredentialSource, Keys, Profiles } from './account';
import { Connections, logger } from './connections';
import type { Route } from './proxy';
import type { WireRequest } from './wire';

// The SDK's own switch for this notice is a variable, and the environment is shared with other extensions.
nodeVersionNotice.warningEmitted = true;

/** Before the length is counted and the request is signed. */
const beforeSigning = { step: 'build', priority: 'high' } as const;

export class AwsClient {
  private readonly connections = new Connections();
  /** What the SDK has learnt about this computer's clock from AWS's answers. */
  private clockOffset = 0;
  private known: { version: string; profiles: Profiles } | undefined;
  private last: { settings: string; client: BedrockRuntimeClient } | undefined;
  /** A client outlives a call, and each call has a route of its own. */
  private readonly routes = new WeakMap<object, Route>();

  /** Also renews the SDK's copy of the files, which it would otherwise keep for the life of the process. */
  async readProfiles(variables = ''): Promise<Profiles> {
    const version = filesVersion() + variables;
    if (this.known?.version !== version)
      this.known = { version, profiles: await parseKnownFiles({ ignoreCache: true }) };
    return this.known.profiles;
  }

  /** Ends in an instance-metadata lookup. */
  instanceRegion(profile: string): Promise<string> {
    return loadConfig(NODE_REGION_CONFIG_OPTIONS, { profile })();
  }

  /** Asks one link of the SDK's chain. */
  async keysFrom(source: CredentialSource, profile: string, region: string, route: Route): Promise<Keys> {
    const init = { profile, logger, clientConfig: this.commonConfig(route) };
    // A sign-in client that is given no region asks instance metadata for one.
    const caller = { callerClientConfig: { profile, region: async (): Promise<string> => region } };
    switch (source) {
      case 'environment':
        return fromEnv(init)();
      case 'profile':
        return (await import('@aws-sdk/credential-provider-ini')).fromIni(init)(caller);
      case 'web-identity':
        return (await import('@aws-sdk/credential-provider-web-identity')).fromTokenFile(init)(caller);
      case 'container':
      case 'instance':
        return (await import('@aws-sdk/credential-provider-node')).defaultProvider(init)(caller);
    }
  }

  async *stream(account: Account, request: WireRequest, abortSignal: AbortSignal): AsyncIterable<ConverseStreamOutput> {
    const command = new ConverseStreamCommand({ modelId: request.modelId });
    command.middlewareStack.add(withBody(request), beforeSigning);
    const response = await this.withClient(account, abortSignal, (client) => client.send(command, { abortSignal }));
    yield* response.stream ?? [];
  }

  converse(account: Account, request: WireRequest, abortSignal: AbortSignal): Promise<ConverseResponse> {
    const command = new ConverseCommand({ modelId: request.modelId });
    command.middlewareStack.add(withBody(request), beforeSigning);
    return this.withClient(account, abortSignal, (client) => client.send(command, { abortSignal }));
  }

  close(): void {
    this.connections.close();
  }

  /** A client remembers its settings, so it is kept only for as long as they stay the same. */
  private async withClient<T>(
    account: Account,
    call: AbortSignal,
    use: (client: BedrockRuntimeClient) => Promise<T>,
  ): Promise<T> {
    const { route, ...rest } = account;
    const settings = JSON.stringify([rest, this.known?.version]);
    if (this.last?.settings !== settings) this.last = { settings, client: this.newClient(account) };
    const { client } = this.last;
    this.routes.set(call, route);
    try {
      return await use(client);
    } finally {
      this.clockOffset = client.config.systemClockOffset;
    }
  }

  private newClient({ region, endpoint, profile, identity, route }: Account): BedrockRuntimeClient {
    return new BedrockRuntimeClient({
      ...this.commonConfig(route),
      region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      profile,
      systemClockOffset: this.clockOffset,
      ...('apiKey' in identity
        ? { token: { token: identity.apiKey }, authSchemePreference: ['httpBearerAuth'] }
        : { credentials: { ...identity }, authSchemePreference: ['sigv4'] }),
    });
  }

  /** For Bedrock, STS and SSO alike. The mode is fixed because `defaults_mode = auto` asks instance metadata. */
  private commonConfig(
    route: Route,
  ): Pick<BedrockRuntimeClientConfig, 'logger' | 'defaultsMode' | 'maxAttempts' | 'requestHandler'> {
    const requestHandler = this.connections.handlerFor((call) => (call && this.routes.get(call)) ?? route);
    return { logger, defaultsMode: 'standard', maxAttempts: 1, requestHandler };
  }
}

/** Changes when the user's AWS files do. */
function filesVersion(): string {
  const { AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE } = process.env;
  const usual = (name: string): string => join(getHomeDir(), '.aws', name);
  const stamps = [AWS_CONFIG_FILE || usual('config'), AWS_SHARED_CREDENTIALS_FILE || usual('credentials')].map(
    (path) => {
      try {
        const file = statSync(path.replace(/^~(?=\/)/, getHomeDir), { throwIfNoEntry: false });
        return [path, file?.ino, file?.size, file?.mtimeMs, file?.ctimeMs];
      } catch {
        return [path];
      }
    },
  );
  return JSON.stringify(stamps);
}

/** The request is in its wire form already. The SDK would walk the whole history to write the same JSON again. */
function withBody({ modelId: _inPath, ...body }: WireRequest) {
  return <Arguments extends { request: unknown }, Result>(next: (given: Arguments) => Result) =>
    (given: Arguments): Result => {
      const request = given.request as { headers: Record<string, string>; body: unknown };
      request.headers['content-type'] = 'application/json';
      request.body = Buffer.from(JSON.stringify(body));
      return next(given);
    };
}
