import type { MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages';
import { checkThinkingBudget, fitClaude } from '../shared/claude';
import { makers } from '../shared/http/endpoint';
import type { Service } from '../shared/http/service';
import { sdkFetch } from '../shared/http/transport';
import { loadBundle } from '../shared/load-bundle';
import { readMessage } from './reply';
import type * as Bundle from './sdk';
import { messagesRequest, versionOf } from './wire';

/** The one that the SDK's types describe. It refuses `temperature` and `top_p` on every model. */
const apiVersion = '2026-10-21';

export const anthropic: Service = {
  maker: makers.anthropic,
  modelsPath: '/v1/models?limit=1000',
  callPath: '/v1/messages',
  headers,
  check: (model) => checkThinkingBudget(model, versionOf(model)),
  fit: (model) => ({ ...fitClaude(model, versionOf(model)), temperature: undefined, topP: undefined }),
  wire: messagesRequest,
  async send(body, _request, pending) {
    const { endpoint, dist, signal } = pending;
    const { Anthropic } = loadBundle<typeof Bundle>(dist, 'anthropic.js');
    const client = new Anthropic({
      baseURL: endpoint.address,
      // With none, the SDK would look for the user's stored credentials.
      apiKey: 'set by the transport',
      fetch: sdkFetch(headers(endpoint.key), pending),
      maxRetries: 0,
      streamIdleTimeout: null,
      logLevel: 'off',
      openTelemetry: false,
    });
    const events = await client.messages.create(body as unknown as MessageCreateParamsStreaming, { signal });
    return readMessage(events, pending);
  },
};

function headers(key: string | undefined): Record<string, string> {
  return { 'content-type': 'application/json', 'anthropic-version': apiVersion, ...(key && { 'x-api-key': key }) };
}
