import type { Setup } from '../../core/agent';
import { t } from '../../core/l10n';
import { reasoningTextOf, textOf } from '../../core/messages';
import { shownModelLabel } from '../../core/model-names';
import { type PlayableTool, playableTools } from '../play';
import { type Provenance, provenanceOf } from '../provenance/provenance';
import { type ChatCall, chatCall, type StopView, stopView } from './chat-call';
import { type FactsView, factsView, type MarkView, marksView } from './chat-provenance';
import { type ContextView, contextOf, spendingInTurns, spendingText } from './spending';
import { isLeftOut, type NoteStory, type ReplyStory, type TurnStory, type Variants } from './story';
import { type Gap, turnWindow } from './turn-window';
import { authorLabel, noteWording, replyFacts, type Tone } from './wording';

export { type ChatCall, inputText, type ResultView, resultView, type StopView, stopView } from './chat-call';

export interface ChatReply {
  kind: 'reply';
  key: string;
  variants?: Variants;
  text: string;
  reasoning: string;
  model: string;
  /** Who wrote it, when that was not a real model. */
  label?: string;
  stopReason: string;
  facts: string;
  context?: ContextView;
  discarded?: string;
  /** No model was called for it. */
  author?: 'user' | 'import';
  marks: MarkView[];
  happened?: FactsView;
}

export interface ChatNote {
  kind: 'note';
  key: string;
  variants?: Variants;
  title: string;
  text: string;
  tone: Tone;
  /** The text is the model's summary of earlier turns. */
  isSummary?: boolean;
  partial?: string;
  stop?: StopView;
  /** The key of the agent file that lifts the limit which ended the turn. */
  setting?: string[];
  /** At a stop before a model call: what the user can call in its place. */
  tools?: PlayableTool[];
}

export type ChatItem = ChatCall | ChatReply | ChatNote;

export interface ChatTurn {
  key: string;
  variants?: Variants;
  number?: number;
  gap?: Gap;
  question: string;
  /** Present when it was stopped or failed, and the user went on to another question. */
  withdrawn?: string;
  spending: string;
  items: ChatItem[];
}

/** A branch's provenance, and the keys of the calls whose rows it links to. */
interface Traces {
  ofReplies: ReadonlyMap<string, Provenance>;
  cited: ReadonlySet<string>;
}

export function chatTurns(turns: TurnStory[], today: Setup | undefined, ...around: (string | undefined)[]): ChatTurn[] {
  const ofReplies = provenanceOf(turns);
  const cited = new Set<string>();
  for (const { mentions } of ofReplies.values())
    for (const { source } of mentions) if (source?.cell) cited.add(source.key);
  const withdrawers = new Map(
    turns.flatMap((next, at) => (next.event.withdraws ? [[turns[at - 1], next] as const] : [])),
  );
  return turnWindow(turns, around).map(({ turn, ...place }) => ({
    ...chatTurn(turn, today, { ofReplies, cited }),
    ...place,
    ...(withdrawers.has(turn) && { withdrawn: withdrawalOf(turn, withdrawers.get(turn)) }),
  }));
}

export function chatTurn(turn: TurnStory, today: Setup | undefined, traces?: Traces): ChatTurn {
  const { key, variants, event, items } = turn;
  return {
    key,
    variants,
    question: event.text,
    spending: spendingText(spendingInTurns([turn])),
    items: items.flatMap((item): ChatItem[] =>
      item.kind === 'note'
        ? [chatNote(item, today)]
        : [
            chatReply(item, traces?.ofReplies.get(item.key)),
            ...item.calls.map((call) => chatCall(call, today, traces?.cited.has(call.key))),
          ],
    ),
  };
}

function withdrawalOf(turn: TurnStory, next: TurnStory | undefined): string {
  return isLeftOut(turn, next)
    ? t`Withdrawn. The model no longer gets this turn.`
    : t`Withdrawn. What its calls did stands, and the model is told not to go on with it.`;
}

function chatReply({ key, variants, event, setup }: ReplyStory, provenance: Provenance | undefined): ChatReply {
  const model = event.author ? undefined : setup?.model;
  return {
    kind: 'reply',
    key,
    variants,
    text: textOf(event.content),
    reasoning: reasoningTextOf(event.content),
    model: model ? shownModelLabel(model) : '',
    label: model?.provider === 'script' ? t`scripted` : authorLabel(event),
    stopReason: event.stopReason,
    facts: replyFacts({ event, setup }),
    context: contextOf({ event, model }),
    discarded: event.discarded,
    author: event.author,
    marks: provenance ? marksView(provenance) : [],
    happened: provenance && factsView(provenance),
  };
}

function chatNote({ key, variants, event, setup }: NoteStory, today: Setup | undefined): ChatNote {
  const note: ChatNote = { kind: 'note', key, variants, ...noteWording(event) };
  if (event.type === 'hold') return { ...note, stop: stopView(event), tools: playableTools(today ?? setup) };
  if (event.type === 'summary' && event.text) return { ...note, isSummary: true };
  if (event.type === 'ending' && event.failure === 'unscripted') {
    return {
      ...note,
      title: t`Not in the script`,
      text: t`The scripted model answers only its own questions.`,
      tone: 'plain',
    };
  }
  return event.type === 'ending' ? { ...note, partial: event.partial, setting: event.setting } : note;
}
