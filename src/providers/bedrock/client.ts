/** The only way into the AWS SDK. It is a bundle of its own, loaded on first use, and holds no policy. */
import {
  BedrockRuntimeClient,
  type BedrockRuntimeClientConfig,
  ConverseCommand,
  type ConverseCommandInput,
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
import type { Account, CredentialSource, Keys, Profiles } from './account';
import { Connections, logger } from './connections';
import type { Route } from './proxy';
import type { WireRequest } from './wire';

// The SDK's own switch for this notice is a variable, and the environment is shared with other extensions.
nodeVersionNotice.warningEmitted = true;

export class AwsClient {
  private readonly connections = new Connections();
  /** What the SDK has learnt about this computer's clock from AWS's answers. */
  private clockOffset = 0;

  /** Also renews the SDK's copy of the files, which it would otherwise keep for the life of the process. */
  readProfiles(): Promise<Profiles> {
    return parseKnownFiles({ ignoreCache: true });
  }

  /** Ends in an instance-metadata lookup. */
  instanceRegion(profile: string): Promise<string> {
    return loadConfig(NODE_REGION_CONFIG_OPTIONS, { profile })();
  }

  /** Asks one link of the SDK's chain. */
  keysFrom(source: CredentialSource, profile: string, region: string, route: Route): Promise<Keys> {
    const init = { profile, logger, clientConfig: this.commonConfig(route) };
    // A sign-in client that is given no region asks instance metadata for one.
    const caller = { callerClientConfig: { profile, region: async (): Promise<string> => region } };
    switch (source) {
      case 'environment':
        return fromEnv(init)();
      case 'profile':
        return fromIni(init)(caller);
      case 'web-identity':
        return fromTokenFile(init)(caller);
      case 'container':
      case 'instance':
        return defaultProvider(init)(caller);
    }
  }

  async *stream(account: Account, request: WireRequest, abortSignal: AbortSignal): AsyncIterable<ConverseStreamOutput> {
    const command = new ConverseStreamCommand(toSdkInput(request));
    const response = await this.withClient(account, (client) => client.send(command, { abortSignal }));
    yield* response.stream ?? [];
  }

  converse(account: Account, request: WireRequest, abortSignal: AbortSignal): Promise<ConverseResponse> {
    const command = new ConverseCommand(toSdkInput(request));
    return this.withClient(account, (client) => client.send(command, { abortSignal }));
  }

  close(): void {
    this.connections.close();
  }

  /** A client remembers its settings, so each call gets a new one. The connections outlive it. */
  private async withClient<T>(account: Account, use: (client: BedrockRuntimeClient) => Promise<T>): Promise<T> {
    const { region, endpoint, profile, identity, route } = account;
    const client = new BedrockRuntimeClient({
      ...this.commonConfig(route),
      region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      profile,
      systemClockOffset: this.clockOffset,
      ...('apiKey' in identity
        ? { token: { token: identity.apiKey }, authSchemePreference: ['httpBearerAuth'] }
        : { credentials: identity, authSchemePreference: ['sigv4'] }),
    });
    try {
      return await use(client);
    } finally {
      this.clockOffset = client.config.systemClockOffset;
    }
  }

  /** For Bedrock, STS and SSO alike. The mode is fixed because `defaults_mode = auto` asks instance metadata. */
  private commonConfig(
    route: Route,
  ): Pick<BedrockRuntimeClientConfig, 'logger' | 'defaultsMode' | 'maxAttempts' | 'requestHandler'> {
    const requestHandler = this.connections.handlerFor(route);
    return { logger, defaultsMode: 'standard', maxAttempts: 1, requestHandler };
  }
}

/** The SDK takes redacted reasoning as bytes, and puts the same base64 back on the wire. */
function toSdkInput(request: WireRequest): ConverseCommandInput {
  const messages = request.messages.map(({ role, content }) => ({
    role,
    content: content.map((block) => {
      if (!('reasoningContent' in block)) return block;
      const reasoning = block.reasoningContent;
      return 'redactedContent' in reasoning
        ? { reasoningContent: { redactedContent: Buffer.from(reasoning.redactedContent, 'base64') } }
        : { reasoningContent: reasoning };
    }),
  }));
  return { ...request, messages };
}
