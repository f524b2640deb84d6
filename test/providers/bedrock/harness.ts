import { onTestFinished, vi } from 'vitest';
import type {
  Delta,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  ToolSpec,
} from '../../../src/core/ports/model';
import type { ProxySettings } from '../../../src/providers/bedrock/aws/proxy';
import { BedrockProvider } from '../../../src/providers/bedrock/provider';
import { type BedrockServer, startBedrockServer } from '../../support/bedrock-server';
import { dist } from '../../support/files';

export const haiku = 'global.anthropic.claude-haiku-4-5-20251001-v1:0';
export const llama = 'us.meta.llama3-3-70b-instruct-v1:0';

export const routineTool: ToolSpec = {
  name: 'routine',
  description: 'Looks up a routine.',
  input: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
};

export function requestFor(model: Partial<ModelSettings> = {}, rest: Partial<ModelRequest> = {}): ModelRequest {
  return {
    model: { provider: 'bedrock', id: haiku, ...model },
    messages: [{ role: 'user', content: [{ text: 'How long is R002?' }] }],
    tools: [routineTool],
    toolChoice: 'auto',
    ...rest,
  };
}

/** Sets variables, or removes those that are undefined, until the test ends. */
export function setEnv(variables: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export function failureOf(outcome: ModelOutcome): ModelFailure {
  if (!('failure' in outcome)) throw new Error(`Expected a failure, got ${JSON.stringify(outcome)}`);
  return outcome.failure;
}

export interface Harness {
  server: BedrockServer;
  provider: BedrockProvider;
  deltas: Delta[];
  /** The editor's proxy settings, which a test may change between calls. */
  proxySettings: ProxySettings;
  call(request?: ModelRequest, signal?: AbortSignal): Promise<ModelOutcome>;
}

/** The provider, with the built SDK bundle, pointed at a stand-in server of its own. */
export async function startHarness(instanceMetadata: () => boolean = () => false): Promise<Harness> {
  const server = await startBedrockServer();
  const proxySettings: ProxySettings = {};
  const provider = new BedrockProvider({ dist, instanceMetadata, proxy: () => proxySettings });
  const deltas: Delta[] = [];
  setEnv(server.env);
  onTestFinished(async () => {
    await provider.dispose();
    await server.close();
  });
  return {
    server,
    provider,
    deltas,
    proxySettings,
    call: (request = requestFor(), signal = new AbortController().signal) =>
      provider.call(request, { signal, onDelta: (delta) => deltas.push(delta) }),
  };
}
