import { codeOf, messageOf } from '../../core/errors';
import { t } from '../../core/l10n';
import type { FailureKind, ModelFailure } from '../../core/model';
import type { Endpoint } from './endpoint';
import { NotTheApi } from './http';
import { ServerError } from './server-error';

export interface CallContext {
  endpoint: Endpoint;
  modelId: string;
  /** Whether the server had begun a successful response. */
  started: boolean;
}

const overflow =
  /context_length_exceeded|exceed_context_size|maximum (context|prompt) length|(prompt|input) (is )?too long|exceeds? the (available |model's )?context|context (size|length|window) (has been )?exceeded|greater than the context length|context length of only|context (the )?overflows|longer than the (context|maximum model) length|input token count.*exceeds/i;
const noTools = /does not support tools|tools? (use|calling) is not supported|support tool use/i;
const toolsOff = /--jinja|--enable-auto-tool-choice/;
const noModel = /model_not_found|invalid[ _]model|not a valid model|\bmodel\b.{0,200}(not found|does not exist)/i;
const longestQuote = 600;
const checkAddress = t`Check the address: it ends before /chat/completions, usually in /v1.`;

/** Words whatever a request threw. */
export function callFailure(error: unknown, context: CallContext): ModelFailure {
  if (error instanceof ServerError) return accessFailure(error, context) ?? serverFailure(error, context);
  if (error instanceof NotTheApi) {
    const cause = t`${context.endpoint.address} did not answer as an OpenAI-compatible server does.`;
    return failure('provider_error', `${cause} ${checkAddress}`);
  }
  return transportFailure(error, context);
}

export function brokenStream({ address }: Endpoint): ModelFailure {
  return failure(
    'broken_stream',
    t`The reply from ${address} broke off before its end, so none of it was used. Retry.`,
    2,
  );
}

export function stalled(seconds: number, { endpoint: { address }, started }: CallContext): ModelFailure {
  const cause = started
    ? t`${address} fell silent for ${seconds} s before its reply was complete, so none of it was used.`
    : t`${address} did not answer within ${seconds} s.`;
  return failure('stalled', t`${cause} Retry, or raise model.idleSeconds in the agent file.`, 1);
}

/** A server's text about a key repeats part of it, and a redirect can carry a token, so neither is quoted. */
function accessFailure({ status = 0, codes }: ServerError, { endpoint }: CallContext): ModelFailure | undefined {
  const { address, key } = endpoint;
  if (status >= 300 && status < 400) {
    const cause = t`${address} answered with a redirect (HTTP ${status}), which Spotter never follows.`;
    return failure('refused_request', t`${cause} Use the server's final address instead.`);
  }
  if (status !== 401 && !codes.includes('invalid_api_key')) return undefined;
  return key
    ? failure(
        'bad_credentials',
        t`${address} does not accept the key. Enter another in the editor's model picker, or set OPENAI_API_KEY with OPENAI_BASE_URL at this address.`,
      )
    : failure(
        'no_credentials',
        t`${address} asks for a key, and there is none for it. Enter one in the editor's model picker, or set OPENAI_API_KEY with OPENAI_BASE_URL at this address.`,
      );
}

function serverFailure(error: ServerError, { endpoint, modelId }: CallContext): ModelFailure {
  const { address } = endpoint;
  const { status } = error;
  const words = `${error.codes} ${error.message}`;
  const said = quote(error.message, endpoint);
  const explain = (kind: FailureKind, advice: string, retries = 0): ModelFailure =>
    failure(kind, said ? t`${advice} The server said: ${said}` : advice, retries);

  if (status === 402 || words.includes('insufficient_quota')) {
    return explain('throttled', t`The account at ${address} has no credit or quota left. Check its billing.`);
  }
  if (status === 429) return explain('throttled', t`${address} is limiting calls. Wait and retry.`, 4);
  // Before the status is looked at, because Ollama reports an overflow as a 500.
  if (status === 413 || overflow.test(words)) {
    const remedy = t`Start a new one, make the tools return less, or give the server a larger context.`;
    return explain('context_overflow', t`The conversation is too long for ${modelId}. ${remedy}`);
  }
  if (status === 403) {
    return explain('access_denied', t`${address} denied access. Check what the key and its account may use.`);
  }
  if (toolsOff.test(words)) {
    return explain(
      'refused_request',
      t`${address} has tool calling turned off. Start it with the option that it names.`,
    );
  }
  if (noTools.test(words)) return explain('wrong_model', t`${modelId} cannot call tools. Choose a model that can.`);
  if (noModel.test(words)) {
    return explain('wrong_model', t`${address} has no model ${modelId}. Set model.id to one that it lists.`);
  }
  if (status === 404 || status === 405) {
    return explain('refused_request', t`${address} answered HTTP ${status}. ${checkAddress}`);
  }
  if (words.includes('tool_use_failed')) {
    return explain('provider_error', t`${modelId} wrote a tool call that the server rejected. Retry.`, 1);
  }
  if (status === undefined || status === 408 || status >= 500) {
    const fault = t`${address} had a fault of its own${status ? ` (HTTP ${status})` : ''}.`;
    return explain('provider_error', t`${fault} Retry, or look at the server's log.`, 3);
  }
  return explain(
    'refused_request',
    t`${address} refused the request. Check the model settings and tools in the agent file.`,
  );
}

function transportFailure(error: unknown, { endpoint, started }: CallContext): ModelFailure {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  const code = codeOf(cause) ?? '';
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
    const message = t`${endpoint.address} was silent for longer than Node.js waits. Retry, or use a faster model.`;
    return failure('stalled', message, 1);
  }
  if (started) return brokenStream(endpoint);
  const reached = t`${endpoint.address} could not be reached (${code || quote(messageOf(cause), endpoint)}).`;
  if (/CERT|^UNABLE_TO_/.test(code)) {
    return failure('unreachable', t`${reached} If you trust its certificate, name it in NODE_EXTRA_CA_CERTS.`);
  }
  return failure('unreachable', t`${reached} Check that the server is running, and the address and your network.`, 2);
}

function failure(kind: FailureKind, message: string, retries = 0): ModelFailure {
  return { kind, message, retries };
}

/** One short line without the key: a gateway's error can repeat the request. */
function quote(text: string, { key }: Endpoint): string {
  const spellings = key ? [key, JSON.stringify(key).slice(1, -1), encodeURIComponent(key)] : [];
  const safe = [...new Set(spellings)].reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
  const line = safe.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > longestQuote ? `${line.slice(0, longestQuote)}…` : line;
}
