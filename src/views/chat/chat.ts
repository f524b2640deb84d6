import { t } from '../../base/l10n';
import { type PlayableTool, playableTools } from '../../conversation/play';
import type { EventTree } from '../../core/log/event-tree';
import { turnsOf } from '../../core/log/fold';
import { reasoningTextOf, textOf } from '../../core/log/messages';
import type { Setup } from '../../core/log/setup';
import { callsIn, isLeftOut, isTooLong, type ModelStep, type Note, repliesIn, type Turn } from '../../core/log/turns';
import { sameService, shownModelLabel } from '../../core/model-names';
import type { ModelSettings } from '../../core/ports/model';
import { type ChangesView, changesView } from '../../data/display/row-changes';
import { discardText } from '../endings';
import { authorLabel, noteWording, replyFacts } from '../labels';
import { type RunConversation, subAgentsOf } from '../program-run';
import { type Provenance, provenanceOf } from '../provenance/provenance';
import { type ContextView, contextView, spendingInTurns, spendingText } from '../spending';
import type { Tone } from '../tone';
import { type Variants, variantsOf } from '../variants';
import { type ChatCall, chatCall, type StopView, stopView } from './chat-call';
import { type FactsView, factsView, type MarkView, marksView } from './chat-provenance';
import { type Gap, turnWindow } from './turn-window';

export interface ChatReply {
  kind: 'reply';
  key: string;
  variants?: Variants;
  text: string;
  reasoning: string;
  model: string;
  /** Present when another model wrote the reply before it. */
  modelChange?: string;
  /** Who wrote it, when that was not a real model. A scripted reply is labelled only if it has text. */
  label?: string;
  stopReason: string;
  facts: string;
  context?: ContextView;
  discarded?: string;
  /** No model was called for it. */
  author?: 'user' | 'import' | 'program';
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
  /** It is about a program's data, and says nothing of how the turn went. */
  isAside?: boolean;
  changes?: ChangesView;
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
  /** The model call that failed, and is about to be sent again. */
  retry?: string;
  spending: string;
  items: ChatItem[];
}

/** What a turn's items need to know of the whole branch. */
interface BranchFacts {
  provenance: ReadonlyMap<string, Provenance>;
  /** The keys of the calls whose rows the chat may be asked to show. */
  cited: ReadonlySet<string | undefined>;
  /** The key of the first reply of each model but the first. */
  switches: ReadonlySet<string>;
  variants: ReadonlyMap<string, Variants>;
  subAgents: ReadonlyMap<string, RunConversation[]>;
}

/** The last turns of a branch, and those near the keys in `around`. */
export function chatTurns(
  tree: EventTree,
  branch: string,
  today: Setup | undefined,
  ...around: (string | undefined)[]
): ChatTurn[] {
  const turns = turnsOf(tree, branch);
  const variants = variantsOf(tree, branch);
  const shown = turnWindow(turns, around);
  const provenance = provenanceOf(
    turns,
    shown.map(({ turn }) => turn),
  );
  // The selected call keeps its rows even after the answer that links to it has left the window.
  const cited = new Set(around);
  for (const { mentions } of provenance.values())
    for (const { source } of mentions) if (source?.cell) cited.add(source.key);
  const switches = modelSwitchesIn(turns);
  const subAgents = subAgentsOf(tree, branch);
  return shown.map(({ turn, number, gap }) => {
    const next = turns[number];
    return {
      ...chatTurn(turn, today, { provenance, cited, switches, variants, subAgents }),
      number,
      gap,
      ...(next?.event.withdraws && { withdrawn: withdrawalText(turn, next) }),
    };
  });
}

function modelSwitchesIn(turns: Turn[]): Set<string> {
  const switches = new Set<string>();
  let before: ModelSettings | undefined;
  for (const { key, event, setup } of repliesIn(turns)) {
    if (event.author || !setup) continue;
    if (before && (before.id !== setup.model.id || !sameService(before, setup.model))) switches.add(key);
    before = setup.model;
  }
  return switches;
}

function chatTurn(turn: Turn, today: Setup | undefined, facts: BranchFacts): ChatTurn {
  const { key, event, items } = turn;
  const retry = items.findLast((item) => item.kind === 'note' && item.event.type === 'retry' && !item.isOver);
  const wording = retry?.kind === 'note' ? noteWording(retry.event) : undefined;
  return {
    key,
    variants: facts.variants.get(key),
    question: event.text,
    retry: wording && `${wording.title}: ${wording.text}`,
    spending: spendingText(spendingInTurns([turn])),
    items: chatItems(turn, today, facts),
  };
}

/** The tree has the whole log. The chat hides retries and outdated notes, and puts their variants on the next item. */
function chatItems(turn: Turn, today: Setup | undefined, facts: BranchFacts): ChatItem[] {
  let inherited: Variants | undefined;
  return turn.items.flatMap((item): ChatItem[] => {
    const variants = facts.variants.get(item.key) ?? inherited;
    const isHidden = item.kind === 'note' && (item.isOver || item.event.type === 'retry');
    inherited = isHidden ? variants : undefined;
    if (item.kind === 'note') return isHidden ? [] : [{ ...chatNote(item, today), variants }];
    const calls = item.calls.map((call) => ({
      ...chatCall(call, today, facts.cited.has(call.key)),
      variants: facts.variants.get(call.key),
      subAgents: facts.subAgents.get(call.key),
      ...(item.event.author === 'program' && { isHistory: true }),
    }));
    return [{ ...chatReply(item, turn, facts), variants }, ...calls];
  });
}

function withdrawalText(turn: Turn, next: Turn): string {
  return isLeftOut(turn, next) || isTooLong(turn.ending)
    ? t`Withdrawn. The model no longer gets this turn.`
    : t`Withdrawn. What its calls did stands, and the model is told not to go on with it.`;
}

function chatReply({ key, event, setup }: ModelStep, turn: Turn, facts: BranchFacts): ChatReply {
  const provenance = facts.provenance.get(key);
  const [model, text] = [event.author ? undefined : setup?.model, textOf(event.content)];
  return {
    kind: 'reply',
    key,
    text,
    reasoning: reasoningTextOf(event.content),
    model: model ? shownModelLabel(model) : '',
    modelChange: model && facts.switches.has(key) ? t`Model changed to ${shownModelLabel(model)}` : undefined,
    label: model?.provider === 'script' && text ? t`scripted` : authorLabel(event),
    stopReason: event.stopReason,
    facts: replyFacts({ event, setup }),
    context: contextView({ event, model }),
    discarded: event.discarded && discardText(event.discarded),
    author: event.author,
    marks: provenance ? marksView(provenance) : [],
    happened: provenance && factsView(provenance, callsIn([turn])),
  };
}

function chatNote({ key, event, setup }: Note, today: Setup | undefined): ChatNote {
  const note: ChatNote = { kind: 'note', key, ...noteWording(event) };
  if (event.type === 'hold') return { ...note, stop: stopView(event), tools: playableTools(today ?? setup) };
  if (event.type === 'changes') return { ...note, isAside: true, changes: changesView(event.changes) };
  if (event.type === 'notice') return { ...note, isAside: true };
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
