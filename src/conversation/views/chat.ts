import { isRewound, type Setup } from '../../core/agent';
import { type Call, type CallRecord, textForModel } from '../../core/calls';
import { cellJson } from '../../core/cells';
import type { EventOf, Stop } from '../../core/events';
import { type Answer, answersAt } from '../../core/gate';
import type { Json } from '../../core/json';
import { textOf } from '../../core/messages';
import { modelLabel } from '../../core/model-names';
import { type PlayableTool, playableTools } from '../play';
import { type Provenance, provenanceOf } from '../provenance/provenance';
import { type FactsView, factsView, type MarkView, marksView } from './chat-provenance';
import { type ChangesView, changesView, type GridView, plainRow } from './row-changes';
import { type ContextView, contextOf, modelCallsIn, spendingOf, spendingText } from './spending';
import { isStale } from './staleness';
import type { CallStory, NoteStory, ReplyStory, TurnStory, Variants } from './story';
import { type Gap, turnWindow } from './turn-window';
import {
  argumentSummary,
  type CheckView,
  callState,
  checkViews,
  noteWording,
  repeatWarning,
  replyFacts,
  type Tone,
  unrunNotice,
} from './wording';

export interface StopView {
  id: string;
  at: Stop['at'];
  answers: Answer['action'][];
}

/** What came of a call, ready to be drawn. */
export interface ResultView {
  checks: CheckView[];
  sql?: string;
  parameters?: string;
  /** As the model gets it. */
  text: string;
  /** Without the note about the user's changes: what an edit starts from. */
  editable: string;
  returned?: string;
  cut?: string;
  log?: string;
  changes?: ChangesView;
}

export interface ChatCall {
  kind: 'call';
  key: string;
  step?: string;
  variants?: Variants;
  name: string;
  summary: string;
  state: { text: string; tone: Tone };
  input: string;
  proposed?: string;
  result?: ResultView;
  /** The rows that it returned, when an answer links to one of them. */
  rows?: GridView;
  edited: boolean;
  notRewound: boolean;
  /** What the user is agreeing to, when there is no preview or the tool has run already. */
  caution?: string;
  stale: boolean;
  repeated?: string;
  stop?: StopView;
}

export interface ChatReply {
  kind: 'reply';
  key: string;
  variants?: Variants;
  text: string;
  reasoning: string;
  model: string;
  scripted: boolean;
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
  spending: string;
  items: ChatItem[];
}

/** A branch's provenance, and the keys of the calls whose rows it links to. */
interface Traces {
  ofReplies: ReadonlyMap<string, Provenance>;
  cited: ReadonlySet<string>;
}

export function chatTurns(turns: TurnStory[], today: Setup | undefined, selected?: string): ChatTurn[] {
  const ofReplies = provenanceOf(turns);
  const mentions = [...ofReplies.values()].flatMap((provenance) => provenance.mentions);
  const cited = new Set(mentions.flatMap(({ source }) => (source?.cell ? source.key : [])));
  return turnWindow(turns, selected).map(({ turn, ...place }) => ({
    ...chatTurn(turn, today, { ofReplies, cited }),
    ...place,
  }));
}

export function chatTurn(turn: TurnStory, today: Setup | undefined, traces?: Traces): ChatTurn {
  const { key, variants, event, items } = turn;
  return {
    key,
    variants,
    question: event.text,
    spending: spendingText(spendingOf(modelCallsIn([turn]))),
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

function pretty(value: Json): string {
  return JSON.stringify(value, null, 2);
}

export function inputText({ input, broken }: Call): string {
  return broken?.json ?? pretty(input);
}

export function resultView(record: CallRecord): ResultView {
  const parameters = Object.entries(record.sql?.parameters ?? {}).map(([name, cell]) => `${name} = ${cellJson(cell)}`);
  return {
    checks: checkViews(record.checks),
    sql: record.sql?.statements.map((statement) => statement.replace(/;$/, '')).join(';\n'),
    parameters: parameters.join('\n') || undefined,
    text: textForModel(record),
    editable: record.text,
    returned: record.returned,
    cut: record.cut,
    log: record.log,
    changes: record.changes && changesView(record.changes),
  };
}

export function stopView({ id, stop }: EventOf<'hold'>): StopView {
  return { id, at: stop.at, answers: answersAt(stop) };
}

function cautionAbout({ unrun, notRewound }: CallRecord): string | undefined {
  if (unrun) return unrunNotice;
  return notRewound && 'The tool has run. Denying drops these rows, and undoes nothing else.';
}

function returnedRows({ name, rows }: CallRecord): GridView | undefined {
  return rows && { table: name, columns: rows.columns, rows: rows.rows.map(plainRow), omitted: 0 };
}

function chatCall(story: CallStory, today: Setup | undefined, isCited = false): ChatCall {
  const { key, step, variants, call, record, held } = story;
  const { proposed } = call;
  return {
    kind: 'call',
    key,
    step,
    variants,
    name: call.name,
    summary: argumentSummary(call),
    state: callState(story),
    input: inputText(call),
    proposed: proposed === undefined || typeof proposed === 'string' ? proposed : pretty(proposed),
    result: record && !record.unrun ? resultView(record) : undefined,
    rows: record && isCited ? returnedRows(record) : undefined,
    notRewound: record?.notRewound ?? (!step && !story.skipped && story.tool !== undefined && !isRewound(story.tool)),
    caution: held?.stop.at === 'approval' ? cautionAbout(held.stop.call) : undefined,
    edited: proposed !== undefined || record?.returned !== undefined,
    stale: isStale(story, today),
    repeated: repeatWarning(story),
    stop: held && stopView(held),
  };
}

function chatReply({ key, variants, event, setup }: ReplyStory, provenance: Provenance | undefined): ChatReply {
  const model = event.author ? undefined : setup?.model;
  const reasoning = event.content.map((block) =>
    'reasoningContent' in block && 'reasoningText' in block.reasoningContent
      ? block.reasoningContent.reasoningText.text
      : '',
  );
  return {
    kind: 'reply',
    key,
    variants,
    text: textOf(event.content),
    reasoning: reasoning.join(''),
    model: model ? modelLabel(model) : '',
    scripted: model?.provider === 'script',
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
  return event.type === 'ending' ? { ...note, partial: event.partial, setting: event.setting } : note;
}
