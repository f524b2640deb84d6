import { argumentsText } from '../../base/json';
import { t } from '../../base/l10n';
import { Watchdog } from '../../base/workers/watchdog';
import { tokensPerImage } from '../../core/log/request-size';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
  RawBlock,
  RawReply,
  Usage,
} from '../../core/ports/model';
import { usageOf } from '../openai/usage';
import { ProviderError, stalled } from '../shared/failure';
import { withoutImages } from '../shared/images';
import { defaultIdleSeconds, lookupSeconds } from '../shared/remote-provider';
import { ReplyLimit } from '../shared/reply-limit';
import { type ChatModel, findModel, nameOf, type ReplyPart } from './chat-model';
import { callFailure, listingFailure, missingModel, tooLong } from './failures';
import { type WirePart, type WireRequest, wireRequest } from './wire';

type Content = Exclude<ReplyPart, { type: 'usage' }>;

/** An allowance for what the editor puts around each message and each tool. */
const tokensPerItem = 8;
const longestCountSeconds = 5;

export class EditorProvider implements Provider {
  readonly wire = wireRequest;

  constructor(private readonly listModels: () => Promise<ChatModel[]>) {}

  /** Listing asks for no consent. Rejects when an extension keeps the editor waiting. */
  async models(signals: AbortSignal[] = []): Promise<ChatModel[]> {
    const watchdog = new Watchdog(lookupSeconds, signals);
    return watchdog.run(this.listModels).catch((error: unknown) => {
      throw watchdog.timedOut ? new Error(t`no answer came within ${watchdog.seconds} s`) : error;
    });
  }

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const found = await this.find(model, []);
    return 'failure' in found ? found.failure : undefined;
  }

  async call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
    const found = await this.find(request.model, [options.signal]);
    const outcome = 'failure' in found ? found : await callModel(found.model, request, options);
    return options.signal.aborted ? { cancelled: true } : outcome;
  }

  /** Every agent shares this provider, and each call ends with its own signal. */
  async dispose(): Promise<void> {}

  private async find(
    { id }: ModelSettings,
    signals: AbortSignal[],
  ): Promise<{ model: ChatModel } | { failure: ModelFailure }> {
    try {
      const models = await this.models(signals);
      const model = findModel(models, id);
      const names = models.map((each) => nameOf(each, models));
      return model ? { model } : { failure: missingModel(id, names) };
    } catch (error) {
      return { failure: listingFailure(error) };
    }
  }
}

async function callModel(model: ChatModel, request: ModelRequest, options: CallOptions): Promise<ModelOutcome> {
  const messages = model.takesImages ? request.messages : withoutImages(request.messages);
  const body = wireRequest({ ...request, messages, model: { ...request.model, id: model.id } });
  const window = model.maxInputTokens > 0 ? model.maxInputTokens : undefined;
  const textTokens = await countTokens(model, promptText(body), options.signal);
  const images = body.messages.flatMap(({ content }) => content.filter(({ type }) => type === 'image'));
  const inputTokens = textTokens === undefined ? undefined : textTokens + images.length * tokensPerImage;
  // Copilot would drop the earliest messages silently, and the system prompt with them.
  const needed = inputTokens && inputTokens + tokensPerItem * (body.messages.length + (body.tools?.length ?? 0));
  if (window && needed && needed > window) return { failure: tooLong(model.name, needed, window) };

  options.onSend?.(body, request.model);
  const outcome = await streamReply(model, body, request.model.idleSeconds ?? defaultIdleSeconds, options);
  if ('failure' in outcome) return outcome;
  const estimate = async (): Promise<Usage | undefined> => {
    const outputTokens = await countTokens(model, countedText(outcome.parts), options.signal);
    return inputTokens === undefined || outputTokens === undefined
      ? undefined
      : { inputTokens, outputTokens, estimated: true };
  };
  return { reply: { ...outcome.reply, usage: outcome.reply.usage ?? (await estimate()), window } };
}

async function streamReply(
  model: ChatModel,
  request: WireRequest,
  idleSeconds: number,
  { signal, onDelta }: CallOptions,
): Promise<{ reply: RawReply; parts: Content[] } | { failure: ModelFailure }> {
  const abandon = new AbortController();
  const parts: Content[] = [];
  let usage: Usage | undefined;
  const limit = new ReplyLimit();
  const needsConsent = model.needsConsent();
  if (needsConsent) onDelta({ kind: 'activity', text: t`Waiting for your permission to use ${model.name}` });
  // The time that the user takes over the consent dialog is not the model's silence.
  let watchdog = new Watchdog(needsConsent ? Number.POSITIVE_INFINITY : idleSeconds, [signal]);
  try {
    const stream = await watchdog.run(() => model.send(request, abandon.signal));
    watchdog = new Watchdog(idleSeconds, [signal]);
    await watchdog.run(async () => {
      for await (const part of stream) {
        watchdog.progress();
        limit.count(part);
        if (part?.type === 'usage') usage = usageOf(part.usage);
        if (!part || part.type === 'usage') continue;
        parts.push(part);
        onDelta(part.type === 'text' ? { kind: 'text', text: part.value } : { kind: 'call', name: part.name });
      }
    });
  } catch (error) {
    abandon.abort();
    if (error instanceof ProviderError) return { failure: error.failure };
    const hasStarted = parts.length > 0;
    return {
      failure: watchdog.timedOut
        ? stalled(model.name, idleSeconds, hasStarted)
        : callFailure(error, model.name, hasStarted),
    };
  }
  // The API gives no reason, so a reply that was cut at the output limit looks finished.
  const stopReason = parts.some(({ type }) => type === 'toolCall') ? 'tool_use' : 'end_turn';
  return { parts, reply: { blocks: blocksOf(parts), stopReason, usage } };
}

function blocksOf(parts: Content[]): RawBlock[] {
  const blocks: RawBlock[] = [];
  for (const part of parts) {
    const last = blocks.at(-1);
    if (part.type === 'toolCall') {
      blocks.push({ toolCall: { id: part.callId, name: part.name, json: argumentsText(part.input) } });
    } else if (last && 'text' in last) last.text += part.value;
    else blocks.push({ text: part.value });
  }
  return blocks;
}

/** Undefined when the count fails or stalls: that must not fail the call. */
function countTokens(model: ChatModel, text: string, signal: AbortSignal): Promise<number | undefined> {
  return new Watchdog(longestCountSeconds, [signal])
    .run(() => model.countTokens(text))
    .then(
      (count) => (Number.isFinite(count) ? count : undefined),
      () => undefined,
    );
}

function promptText({ messages, tools = [] }: WireRequest): string {
  return [...tools.map((tool) => JSON.stringify(tool)), ...messages.map(({ content }) => countedText(content))].join(
    '\n',
  );
}

function countedText(parts: WirePart[]): string {
  const textOf = (part: WirePart): string => {
    if (part.type === 'text') return part.value;
    if (part.type === 'image') return '';
    return part.type === 'toolCall' ? `${part.name}${JSON.stringify(part.input)}` : part.content.join('\n');
  };
  return parts.map(textOf).join('');
}
