import { messageOf } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import { type Message, resultText } from '../../core/log/messages';
import { charactersPerToken } from '../../core/log/request-size';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
  RawBlock,
} from '../../core/ports/model';
import { failure } from '../shared/failure';
import { withoutImages } from '../shared/images';
import { questionsOf, repliesFor, type Script } from './script';

/** Plays replies from a file. It holds no state: the request says which reply is next. */
export class ScriptProvider implements Provider {
  constructor(private readonly load: (id: string | undefined) => Promise<Script>) {}

  obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    return this.load(model.id).then(() => undefined, unreadable);
  }

  wire(request: ModelRequest): JsonObject {
    return JSON.parse(JSON.stringify({ ...request, messages: withoutImages(request.messages) }));
  }

  async call({ model, messages }: ModelRequest, { signal, onDelta }: CallOptions): Promise<ModelOutcome> {
    const script = await this.load(model.id).catch(unreadable);
    if (signal.aborted) return { cancelled: true };
    if ('kind' in script) return { failure: script };

    const askedAt = messages.findLastIndex((message) => questionIn(message) !== undefined);
    const replies = repliesFor(script, questionIn(messages[askedAt]) ?? '');
    if (!replies) {
      const known = questionsOf(script).map((question) => `"${question}"`);
      const message = t`The scripted model has no replies for this question. Choose a real model, or ask one of: ${known.join(', ')}`;
      return { failure: failure('unscripted', message) };
    }
    const position = messages.slice(askedAt).filter(({ role }) => role === 'assistant').length;
    const reply = replies[position];
    if (!reply) {
      const message = t`The script has no reply number ${position + 1} for this question. Add one to it.`;
      return { failure: failure('refused_request', message) };
    }

    const whole = (reply.text ?? '').replaceAll('{result}', () => resultsIn(withoutImages(messages).at(-1)));
    const text = model.maxTokens ? [...whole].slice(0, model.maxTokens * charactersPerToken).join('') : whole;
    if (text) onDelta({ kind: 'text', text });
    if (text.length < whole.length) return { reply: { blocks: [{ text }], stopReason: 'max_tokens' } };
    const calls = (reply.calls ?? []).map(
      ({ tool, input = {} }): RawBlock => ({
        toolCall: { id: '', name: tool, json: typeof input === 'string' ? input : JSON.stringify(input) },
      }),
    );
    return {
      reply: {
        blocks: [{ text }, ...calls],
        stopReason: reply.stopReason ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
      },
    };
  }

  async dispose(): Promise<void> {}
}

function unreadable(error: unknown): ModelFailure {
  return failure('wrong_model', messageOf(error));
}

/** The last text: an earlier question that went unanswered shares the message. */
function questionIn(message: Message | undefined): string | undefined {
  return message?.role === 'user' ? message.content.findLast((block) => 'text' in block)?.text : undefined;
}

function resultsIn(message: Message | undefined): string {
  return (message?.content ?? [])
    .flatMap((block) => ('toolResult' in block ? resultText(block.toolResult) : []))
    .join('\n');
}
