import { afterEach, beforeEach, vi } from 'vitest';
import type {
  Delta,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  RawReply,
} from '../../../src/core/ports/model';
import { openAi } from '../../../src/providers/openai/service';
import { HttpProvider } from '../../../src/providers/shared/http/provider';
import { dist } from '../../support/files';
import { type OpenAiServer, type Reply, startOpenAiServer } from '../../support/openai-server';

export const key = 'dummy-environment-key';

export function requestFor(model: Partial<ModelSettings> = {}, rest: Partial<ModelRequest> = {}): ModelRequest {
  return {
    model: { provider: 'openai', id: 'test-model', ...model },
    messages: [{ role: 'user', content: [{ text: 'Hello' }] }],
    tools: [],
    toolChoice: 'auto',
    ...rest,
  };
}

/** A fresh server and provider for each test, with the environment pointing at the server. */
export class Harness {
  server!: OpenAiServer;
  provider!: HttpProvider;
  deltas: Delta[] = [];
  readonly accepted = new Map<string, { key?: string }>();

  constructor() {
    beforeEach(async () => {
      this.server = await startOpenAiServer();
      this.provider = new HttpProvider(openAi, {
        dist,
        endpoints: { accepted: async (address) => this.accepted.get(address) },
      });
      this.deltas = [];
      this.accepted.clear();
      vi.stubEnv('OPENAI_BASE_URL', this.server.url);
      vi.stubEnv('OPENAI_API_KEY', key);
    });
    afterEach(async () => {
      await this.provider.dispose();
      await this.server.close();
      vi.unstubAllEnvs();
    });
  }

  call(
    request: ModelRequest = requestFor(),
    signal: AbortSignal = new AbortController().signal,
  ): Promise<ModelOutcome> {
    return this.provider.call(request, { signal, onDelta: (delta) => this.deltas.push(delta) });
  }

  async replyTo(reply: Reply): Promise<RawReply> {
    this.server.reply(reply);
    const outcome = await this.call();
    if ('reply' in outcome) return outcome.reply;
    throw new Error(`Expected a reply: ${JSON.stringify(outcome)}`);
  }

  async failureOf(reply: Reply, model: Partial<ModelSettings> = {}): Promise<ModelFailure> {
    this.server.reply(reply);
    const outcome = await this.call(requestFor(model));
    if ('failure' in outcome) return outcome.failure;
    throw new Error(`Expected a failure: ${JSON.stringify(outcome)}`);
  }
}

export function raw(body: string, type = 'text/event-stream', status = 200): Reply {
  return { raw: { status, headers: { 'content-type': type }, body } };
}
