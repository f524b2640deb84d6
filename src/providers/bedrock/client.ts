/** The only file that imports the AWS SDK. It is a bundle of its own, loaded on first use, and holds no policy. */
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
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
import { NodeHttpHandler } from '@smithy/node-http-handler';
import type { Account, CredentialSource, Keys, Profiles } from './account';
import type { WireRequest } from './wire';

// The SDK's own switch for this notice is a variable, and the environment is shared with other extensions.
nodeVersionNotice.warningEmitted = true;

const ignore = (): void => {};
/** Without a logger the SDK warns on the console. */
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** An unused connection is closed before a NAT gateway can drop it in silence. */
const pooling = { keepAlive: true, timeout: 120_000 };

export class AwsClient {
  private readonly agents = { httpAgent: new HttpAgent(pooling), httpsAgent: new HttpsAgent(pooling) };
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
  keysFrom(source: CredentialSource, profile: string, region: string): Promise<Keys> {
    const init = { profile, logger, clientConfig: this.commonConfig() };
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
    this.agents.httpAgent.destroy();
    this.agents.httpsAgent.destroy();
  }

  /** A client remembers its settings, so each call gets a new one. The connections live in the agents. */
  private async withClient<T>(account: Account, use: (client: BedrockRuntimeClient) => Promise<T>): Promise<T> {
    const { region, endpoint, profile, identity } = account;
    const client = new BedrockRuntimeClient({
      ...this.commonConfig(),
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
  private commonConfig(): Pick<
    BedrockRuntimeClientConfig,
    'logger' | 'defaultsMode' | 'maxAttempts' | 'requestHandler'
  > {
    const requestHandler = new NodeHttpHandler({ ...this.agents, logger, socketTimeout: 0 });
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
