import { diffArrays } from 'diff';
import { sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { type CallRecord, succeeded, textWithImages } from '../../core/log/calls';
import type { EventTree } from '../../core/log/event-tree';
import type { Reply } from '../../core/log/events';
import { turnsOf } from '../../core/log/fold';
import { textOf } from '../../core/log/messages';
import type { Changes } from '../../core/log/rows';
import type { Setup } from '../../core/log/setup';
import type { ModelStep, Note, ToolStep } from '../../core/log/turns';
import { describeChanges, userTables } from '../../data/cells';
import { discardText, isFinishedReply } from '../../views/endings';
import { callState, noteWording, setText } from '../../views/labels';
import type { Tone } from '../../views/tone';
import { argumentsText, callText, madeBy } from './step-text';

const aspects = ['question', 'calls', 'text', 'tool', 'arguments', 'outcome', 'result', 'set', 'rows'] as const;
export type Aspect = (typeof aspects)[number];

export interface Step {
  /** The event, which branches that share the step have in common. */
  id: string;
  /** The place, as the chat and the tree know it. */
  key: string;
  kind: 'question' | 'model' | 'tool' | 'note';
  title: string;
  tone?: Tone;
  author?: Reply['author'];
  /** What is compared. Ids, tokens and times differ in every run, and are not. */
  fields: Partial<Record<Aspect, string>>;
  /** Its kind and its tools. Steps with the same outline are paired. */
  outline: string;
  /** The tools that a reply calls. */
  asksFor?: string[];
  /** Of a call: its reply has no other and the user did not edit it, so the step before shows these arguments. */
  isOnlyCall?: boolean;
  /** Of a call that has its result. */
  record?: CallRecord;
  setup?: Setup;
}

/** At least one side is there. */
export interface StepPair {
  first?: Step;
  second?: Step;
  differences: Aspect[];
  isSame: boolean;
}

const maxEditLength = 200;

/** A branch's steps, turn by turn. */
export function stepsOf(tree: EventTree, branch: string): Step[][] {
  const setups = new Map<string, Setup | undefined>();
  let inForce: Setup | undefined;
  for (const event of tree.path(branch)) {
    if (event.type === 'setup') inForce = event.setup;
    setups.set(event.id, inForce);
  }
  return turnsOf(tree, branch).map(({ key, event, items }) => {
    const steps: Step[] = [
      { id: key, key, kind: 'question', title: t`Question`, fields: { question: event.text }, outline: 'question' },
      ...items.flatMap((item) => (item.kind === 'reply' ? replySteps(item) : noteSteps(item))),
    ];
    return steps.map((step) => ({ ...step, setup: setups.get(step.id) }));
  });
}

function replySteps({ key, event, setup, calls }: ModelStep): Step[] {
  const unusualStop = isFinishedReply(event) ? undefined : event.stopReason;
  const outcome = event.discarded ? t`Discarded: ${discardText(event.discarded)}.` : unusualStop;
  const asksFor = calls.map(({ call }) => call.name);
  const reply: Step = {
    id: key,
    key,
    kind: 'model',
    title: madeBy(event, setup),
    author: event.author,
    fields: {
      text: textOf(event.content),
      calls: calls.map(({ call }) => callText({ ...call, input: call.proposed ?? call.input })).join('\n'),
      outcome,
    },
    outline: ['model', ...asksFor].join(' '),
    asksFor,
  };
  const isOnlyCall = calls.length === 1 && calls[0]?.call.proposed === undefined;
  return [reply, ...calls.filter(({ step, held }) => step || held).map((call) => ({ ...callStep(call), isOnlyCall }))];
}

function callStep(toolStep: ToolStep): Step {
  const { key, event, call, step } = toolStep;
  const { text, tone } = callState(toolStep);
  // A preview is not a result: its rows are not in the branch.
  const record = step || toolStep.held?.stop.at === 'result' ? toolStep.record : undefined;
  return {
    id: event.id,
    key,
    kind: 'tool',
    title: call.name,
    tone,
    fields: {
      tool: call.name,
      arguments: argumentsText(call),
      outcome: text,
      result: record && textWithImages(record),
      set: record && setText(record),
      rows: record?.changes && describeChanges(record.changes),
    },
    outline: `tool ${call.name}`,
    record,
  };
}

/** A failed attempt that was sent again, or a setting that was not sent, is no step of the conversation. */
function noteSteps({ key, event, isOver }: Note): Step[] {
  if (event.type === 'retry' || event.type === 'request') return [];
  const { title, text, tone } = noteWording(event, isOver);
  return [{ id: key, key, kind: 'note', title, tone, fields: { outcome: title, text }, outline: `note ${event.type}` }];
}

/** Turns are matched by their questions, and the steps of two turns by their tools, so an extra call shifts nothing. */
export function alignSteps(first: Step[][], second: Step[][]): StepPair[] {
  const question = ([step]: Step[]): string => step?.fields.question ?? '';
  return align(first, second, [question, () => '']).flatMap(([one = [], other = []]) =>
    align(one, other, [exactKey, (step) => step.outline, (step) => step.kind]).map(([a, b]) => pairOf(a, b)),
  );
}

function exactKey({ outline, fields }: Step): string {
  return JSON.stringify([outline, fields.calls, fields.arguments]);
}

/** Pairs the items that are alike by the first measure, and what lies between them by the next. */
function align<T>(first: T[], second: T[], [measure, ...looser]: ((item: T) => string)[]): [T?, T?][] {
  if (!measure || first.length === 0 || second.length === 0) {
    return [...first.map((item): [T] => [item]), ...second.map((item): [undefined, T] => [undefined, item])];
  }
  const runs = diffArrays(first.map(measure), second.map(measure), { maxEditLength }) ?? [];
  const pairs: [T?, T?][] = [];
  let [fromOne, fromOther, one, other] = [0, 0, 0, 0];
  for (const { added, removed, count } of runs) {
    if (!added && !removed) {
      pairs.push(...align(first.slice(fromOne, one), second.slice(fromOther, other), looser));
      for (let at = 0; at < count; at++) pairs.push([first[one + at], second[other + at]]);
      [fromOne, fromOther] = [one + count, other + count];
    }
    if (!added) one += count;
    if (!removed) other += count;
  }
  return [...pairs, ...align(first.slice(fromOne), second.slice(fromOther), looser)];
}

function pairOf(first: Step | undefined, second: Step | undefined): StepPair {
  if (!first || !second || first.id === second.id)
    return { first, second, differences: [], isSame: !!(first && second) };
  const differences = aspects.filter((aspect) => !isAlike(aspect, first, second));
  return { first, second, differences, isSame: differences.length === 0 };
}

/** An imported call did not run here, so all that is known of it is its result, and whether that was an error. */
function isAlike(aspect: Aspect, first: Step, second: Step): boolean {
  const [one, other] = [first.record, second.record];
  if (one && other && (one.imported || other.imported)) {
    if (aspect === 'outcome') return succeeded(one.outcome) === succeeded(other.outcome);
    if (aspect === 'rows' || aspect === 'set') return true;
  }
  if (aspect === 'outcome' && one && other && (one.stoodIn || other.stoodIn)) return one.outcome === other.outcome;
  return (
    first.fields[aspect] === second.fields[aspect] && (aspect !== 'rows' || sameWrites(one?.changes, other?.changes))
  );
}

function sameWrites(first: Changes | undefined, second: Changes | undefined): boolean {
  const writesOf = (changes: Changes | undefined): unknown =>
    userTables(changes)
      .toSorted((a, b) => (a.table < b.table ? -1 : 1))
      .map(({ table, rows }) => [table, rows.map(({ before, after }) => [before, after])]);
  return sameJson(first?.schema, second?.schema) && sameJson(writesOf(first), writesOf(second));
}
