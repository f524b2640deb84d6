import { codeOf, messageOf } from '../../../base/errors';
import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { FailureKind, ModelFailure, ModelSettings } from '../../../core/ports/model';
import { failure, quoteError } from '../failure';
import { adjustmentFor } from '../refusals';
import type { Endpoint } from './endpoint';
import { ServerError } from './server-error';
import type { Service } from './service';
import { WrongFormatError } from './transport';

export interface CallContext {
  endpoint: Endpoint;
  service: Service;
  model: ModelSettings;
  /** Whether the server had begun a successful response. */
  started: boolean;
}

export const overflow =
  /context_length_exceeded|exceed_context_size|maximum (context|prompt) length|(prompt|input) (is )?too long|exceeds? the (available |model's )?context|context (size|length|window) (has been )?exceeded|greater than the context length|context length of only|context (the )?overflows|longer than the (context|maximum model) length|input token count.*exceeds/i;
/** What Ollama says once it has cut the question off to fit its window. */
const truncatedQuestion = /no user query found/i;
const noTools = /does not support tools|tools? (use|calling) is not supported|support tool use/i;
const toolsOff = /--jinja|--enable-auto-tool-choice/;
export const noModel =
  /model_not_found|not_found_error model:|invalid[ _]model|not a valid model|\bmodel\b.{0,200}(not found|does not exist)/i;

/** Classifies whatever a request threw, and words it for the user. */
export function callFailure(thrown: unknown, context: CallContext): ModelFailure {
  const error = unwrap(thrown);
  if (error instanceof ServerError) return accessFailure(error, context) ?? serverFailure(error, context);
  if (error instanceof WrongFormatError) {
    const cause = t`${context.endpoint.address} did not answer as an ${context.service.maker.name}-compatible server does.`;
    return failure('provider_error', `${cause} ${checkAddress(context)}`);
  }
  return transportFailure(error, context);
}

/** An SDK wraps what its transport threw, and carries an error event of the stream as `error`. */
function unwrap(thrown: unknown): unknown {
  const { cause, error } = Object(thrown) as { cause?: unknown; error?: Json };
  if (error) return new ServerError(error);
  return cause instanceof Error ? unwrap(cause) : thrown;
}

function checkAddress({ service }: CallContext): string {
  return t`Check the address. ${service.maker.name}'s own is ${service.maker.address}.`;
}

export function brokenStream({ address }: Endpoint): ModelFailure {
  return failure(
    'broken_stream',
    t`The reply from ${address} broke off before its end, so none of it was used. Retry.`,
    2,
  );
}

/** A server's text about a key repeats part of it, and a redirect can carry a token, so neither is quoted. */
function accessFailure(
  { status = 0, codes }: ServerError,
  { endpoint, service }: CallContext,
): ModelFailure | undefined {
  const { address, key } = endpoint;
  const { keyVariable, addressVariable } = service.maker;
  if (status >= 300 && status < 400) {
    const cause = t`${address} answered with a redirect (HTTP ${status}), which Spotter never follows.`;
    return failure('refused_request', t`${cause} Use the server's final address instead.`);
  }
  if (status !== 401 && !codes.includes('invalid_api_key')) return undefined;
  return key
    ? failure(
        'bad_credentials',
        t`${address} does not accept the key. Enter another in the editor's model picker, or set ${keyVariable} with ${addressVariable} at this address.`,
      )
    : failure(
        'no_credentials',
        t`${address} asks for a key, and there is none for it. Enter one in the editor's model picker, or set ${keyVariable} with ${addressVariable} at this address.`,
      );
}

function serverFailure(error: ServerError, context: CallContext): ModelFailure {
  const { endpoint, model, service } = context;
  const [{ address }, modelId] = [endpoint, model.id ?? ''];
  const { status } = error;
  const words = `${error.codes} ${error.message}`;
  const said = quoteError(error.message, [endpoint.key]);
  const explain = (kind: FailureKind, advice: string, retries = 0): ModelFailure =>
    failure(kind, said ? t`${advice} The server said: ${said}` : advice, retries);

  if (status === 402 || /insufficient_quota|credit balance is too low/.test(words)) {
    return explain('throttled', t`The account at ${address} has no credit or quota left. Check its billing.`);
  }
  if (status === 429 || words.includes('rate_limit'))
    return explain('throttled', t`${address} is limiting calls. Wait and retry.`, 4);
  // Before the status is looked at, because Ollama reports an overflow as a 500.
  if (status === 413 || overflow.test(words)) {
    const remedy = t`Start a new one, make the tools return less, or give the server a larger context.`;
    return explain('context_overflow', t`The conversation is too long for ${modelId}. ${remedy}`);
  }
  if (truncatedQuestion.test(words)) {
    const remedy = t`Give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), or make the tools return less.`;
    return explain(
      'context_overflow',
      t`The context of ${modelId} is too small, so the server cut the question off. ${remedy}`,
    );
  }
  const own = service.refusal?.(error.message, model);
  if (own) return { ...own, message: explain(own.kind, own.message).message };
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
    return explain('refused_request', t`${address} answered HTTP ${status}. ${checkAddress(context)}`);
  }
  if (words.includes('tool_use_failed')) {
    return explain('provider_error', t`${modelId} wrote a tool call that the server rejected. Retry.`, 1);
  }
  if (status === undefined ? !words.includes('invalid_request') : status === 408 || status >= 500) {
    const fault = t`${address} had a fault of its own${status ? ` (HTTP ${status})` : ''}.`;
    return explain('provider_error', t`${fault} Retry, or look at the server's log.`, 3);
  }
  const advice = t`${address} refused the request. Check the model settings and tools in the agent file.`;
  return { ...explain('refused_request', advice), ...adjustmentFor(error.message, model) };
}

function transportFailure(cause: unknown, { endpoint, started }: CallContext): ModelFailure {
  const code = codeOf(cause) ?? '';
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
    const message = t`${endpoint.address} was silent for longer than Node.js waits. Retry, or use a faster model.`;
    return failure('stalled', message, 1);
  }
  if (started) return brokenStream(endpoint);
  const reached = t`${endpoint.address} could not be reached (${code || quoteError(messageOf(cause), [endpoint.key])}).`;
  if (/CERT|^UNABLE_TO_/.test(code)) {
    return failure('unreachable', t`${reached} If you trust its certificate, name it in NODE_EXTRA_CA_CERTS.`);
  }
  return failure('unreachable', t`${reached} Check that the server is running, and the address and your network.`, 2);
}
