import type { ResponseCreateParamsStreaming } from 'openai/resources/responses/responses';
import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { ModelRequest, RawReply } from '../../core/ports/model';
import { makers } from '../shared/http/endpoint';
import type { PendingRequest, Service } from '../shared/http/service';
import { fetchOk, sdkFetch } from '../shared/http/transport';
import { loadBundle } from '../shared/load-bundle';
import { ChatReplyBuilder } from './chat/reply';
import { readChunks } from './chat/stream';
import { chatRequest } from './chat/wire';
import { readResponse } from './responses/reply';
import { responsesRequest } from './responses/wire';
import type * as Bundle from './sdk';
import { fitSettings, offeredTools } from './settings';

const callPath = '/chat/completions';
const needsResponses = /\/responses\b|responses (api|endpoint)/i;

export const openAi: Service = {
  maker: makers.openai,
  modelsPath: '/models',
  callPath,
  headers,
  fit: fitSettings,
  wire: (request, address) =>
    request.model.api === 'responses' ? responsesRequest(request) : chatRequest(request, address),
  send: (body, request, pending) =>
    request.model.api === 'responses' ? createResponse(body, pending) : completeChat(body, request, pending),
  refusal(said, { api, id = '' }) {
    if (api === 'responses' || !needsResponses.test(said)) return undefined;
    const message = t`${id} takes this request only through the Responses API. Set model.api to responses.`;
    return { kind: 'refused_request', message, retries: 0, instead: { api: 'responses' } };
  },
};

function headers(key: string | undefined): Record<string, string> {
  return { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
}

async function completeChat(
  body: JsonObject,
  request: ModelRequest,
  pending: PendingRequest,
): Promise<RawReply | undefined> {
  const { endpoint, signal } = pending;
  const toolNames = offeredTools(request.tools, request.toolChoice).map(({ name }) => name);
  const reply = new ChatReplyBuilder(toolNames, pending.onDelta);
  const init = { method: 'POST', headers: headers(endpoint.key), body: JSON.stringify(body), signal };
  const response = await fetchOk(endpoint.address + callPath, init);
  pending.onStart();
  // Only chunks count as progress, or keep-alive comments could hold a dead call open for ever.
  for await (const chunk of readChunks(response)) {
    pending.onPiece(chunk.choices);
    reply.add(chunk);
  }
  return reply.finish();
}

async function createResponse(body: JsonObject, pending: PendingRequest): Promise<RawReply | undefined> {
  const { endpoint, dist, signal } = pending;
  const { OpenAI } = loadBundle<typeof Bundle>(dist, 'openai.js');
  const client = new OpenAI({
    baseURL: endpoint.address,
    apiKey: 'set by the transport',
    fetch: sdkFetch(headers(endpoint.key), pending),
    maxRetries: 0,
    logLevel: 'off',
  });
  const events = await client.responses.create(body as unknown as ResponseCreateParamsStreaming, { signal });
  return readResponse(events, pending);
}
