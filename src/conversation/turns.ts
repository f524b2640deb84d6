import { atOnce } from '../base/at-once';
import { isObject, sameJson } from '../base/json';
import { findTool, type Setup, sameContext, type Tool } from '../core/agent';
import { type Call, type CallRecord, callOf, hasActed } from '../core/log/calls';
import type { EventTree } from '../core/log/event-tree';
import type { EventOf, LogEvent } from '../core/log/events';
import { callsOf, withInput } from '../core/log/fold';

/** The branches that part ways at one step, and which of them this is. */
export interface Variants {
  index: number;
  branches: string[];
}

/** Something that can be selected. Its key stays the same from the moment it is asked for until it is done. */
export interface Place {
  key: string;
  /** The event as of which the conversation and its data are shown. */
  event: LogEvent;
  variants?: Variants;
}

export interface CallStory extends Place {
  call: Call;
  /** As it was defined when the call was taken. */
  tool?: Tool;
  /** The result, or the preview of one while the call is held. */
  record?: CallRecord;
  /** The id of the step, once it has been taken. */
  step?: string;
  held?: EventOf<'hold'>;
  /** It awaits approval a second time, since this changed while the first waited. */
  askedAgain?: 'tool' | 'context';
  /** The turn ended before the call was reached. */
  skipped: boolean;
  /** How many times the model had already asked for this very call in the turn. */
  repeats: number;
}

export interface ReplyStory extends Place {
  kind: 'reply';
  event: EventOf<'reply'>;
  setup?: Setup;
  calls: CallStory[];
}

export interface NoteStory extends Place {
  kind: 'note';
  /** A hold is here only while it is the pending stop before a model call, and a request only if it left a setting out. */
  event: EventOf<'request' | 'retry' | 'trim' | 'summary' | 'ending' | 'hold'>;
  setup?: Setup;
  /** What it says no longer holds: the retry was made, the ended turn went on, or the turns left out are back. */
  isOver?: boolean;
}

/** A turn that goes on is told again as a new object, so what is read from one can be remembered. */
export interface TurnStory extends Place {
  event: EventOf<'question'>;
  items: (ReplyStory | NoteStory)[];
  ending?: EventOf<'ending'>;
}

/** A branch's story, as of this many events in its tree and on its path. */
interface Telling {
  turns: TurnStory[];
  treeSize: number;
  pathLength: number;
}

const tellings = new WeakMap<EventTree, Map<string, Telling>>();

/** A branch as its turns, with each call beside what came of it. Every view starts from this one, and none changes it. */
export function storyOf(tree: EventTree, branch: string): TurnStory[] {
  return atOnce(tellStory(tree, branch));
}

/** The same, with a pause at each turn. */
export function* tellStory(tree: EventTree, branch: string): Generator<void, TurnStory[]> {
  const ofTree = tellings.get(tree) ?? new Map<string, Telling>();
  const known = ofTree.get(branch);
  if (known?.treeSize === tree.size) return known.turns;
  const [path, treeSize] = [tree.path(branch), tree.size];
  // While only this branch grows, all its turns but the last stay as they are.
  const hasGrownAlone = known && tree.size - known.treeSize === path.length - known.pathLength;
  const last = hasGrownAlone ? known.turns.at(-1) : undefined;
  const told = yield* tell(tree, branch, path, last);
  const turns = known && last ? [...known.turns.slice(0, -1), ...told] : told;
  tellings.set(tree, ofTree.set(branch, { turns, treeSize, pathLength: path.length }));
  return turns;
}

function* tell(tree: EventTree, branch: string, whole: LogEvent[], from?: TurnStory): Generator<void, TurnStory[]> {
  const turns: TurnStory[] = [];
  const start = from ? whole.lastIndexOf(from.event) : 0;
  const path = whole.slice(start);
  const lastAct = path.findLast((event) => event.type !== 'setup');
  let setup = whole.slice(0, start).findLast((event) => event.type === 'setup')?.setup;
  let open: CallStory[] = [];
  // Branches part at an event that is not shown, so the mark waits for the next that is.
  let variants = from?.variants;
  const placeOf = <Event extends LogEvent>(event: Event): Place & { event: Event } => {
    const place = { key: event.id, event, variants };
    variants = undefined;
    return place;
  };
  const asked = new Map<string, number>();
  const countRepeat = ({ name, input, broken }: Call): number => {
    const signature = JSON.stringify([name, broken?.json ?? (isObject(input) ? Object.entries(input).sort() : input)]);
    const before = asked.get(signature) ?? 0;
    asked.set(signature, before + 1);
    return before;
  };
  const skipOpenCalls = (): void => {
    for (const call of open.splice(0)) call.skipped = true;
  };
  let lastApproval: { of: CallStory; setup: Setup | undefined } | undefined;

  for (const event of path) {
    const siblings = tree.siblings(event);
    if (siblings.length > 1) {
      variants = {
        index: siblings.indexOf(event),
        branches: siblings.map((each) => (each === event ? branch : tree.latestBranchBelow(each))),
      };
    }
    const turn = turns.at(-1);
    const [next] = open;
    if (turn) markNotesOver(turn, event);
    if (event.type === 'hold' && event.stop.at === 'approval' && next) {
      next.askedAgain = lastApproval?.of === next ? changeFor(next.call, lastApproval.setup, setup) : undefined;
      lastApproval = { of: next, setup };
    }
    if (event.type === 'setup') setup = event.setup;
    else if (event.type === 'question') {
      yield;
      skipOpenCalls();
      asked.clear();
      turns.push({ ...placeOf(event), items: [] });
    } else if (event.type === 'reply') {
      const calls = callsOf(event).map(
        (call, index): CallStory => ({
          key: `${event.id}.${index}`,
          event,
          call,
          tool: findTool(setup, call.name),
          skipped: false,
          repeats: event.discarded ? 0 : countRepeat(call),
        }),
      );
      turn?.items.push({ kind: 'reply', ...placeOf(event), setup, calls });
      open = [...calls];
      if (event.discarded) skipOpenCalls();
    } else if (event.type === 'rerun' && next && event.input !== undefined)
      next.call = withInput(next.call, event.input);
    else if (event.type === 'result' && next) {
      const tool = findTool(setup, event.call.name);
      Object.assign(next, {
        ...placeOf(event),
        key: next.key,
        call: callOf(event.call),
        record: event.call,
        step: event.id,
        tool,
      });
      open.shift();
    } else if (event.type === 'hold' && event === lastAct) {
      const { stop } = event;
      if (stop.at === 'model') turn?.items.push({ kind: 'note', ...placeOf(event), setup });
      else if (next) {
        const record = stop.at === 'call' ? undefined : stop.call;
        Object.assign(next, {
          ...placeOf(event),
          key: next.key,
          call: callOf(stop.call),
          record,
          held: event,
          tool: findTool(setup, stop.call.name),
        });
      }
    } else if (isNote(event)) turn?.items.push({ kind: 'note', ...placeOf(event), setup });
    else if (event.type === 'resume' && turn) turn.ending = undefined;
    else if (event.type === 'ending' && turn) {
      skipOpenCalls();
      turn.ending = event;
      if (event.status !== 'answered') turn.items.push({ kind: 'note', ...placeOf(event), setup });
    }
  }
  return turns;
}

function changeFor({ name }: Call, before: Setup | undefined, now: Setup | undefined): CallStory['askedAgain'] {
  if (!sameJson(findTool(before, name), findTool(now, name))) return 'tool';
  return sameContext(before, now) ? undefined : 'context';
}

function markNotesOver({ items }: TurnStory, event: LogEvent): void {
  const mark = (type: LogEvent['type']): void => {
    for (const item of items) if (item.kind === 'note' && item.event.type === type) item.isOver = true;
  };
  if (['retry', 'trim', 'summary', 'reply', 'ending'].includes(event.type)) mark('retry');
  if (event.type === 'resume') mark('ending');
  if (isTooLong(event)) mark('trim');
}

/** The ending of a turn that the model's window cannot hold even by itself. Later requests leave out that turn alone. */
export function isTooLong(event: LogEvent | undefined): boolean {
  return event?.type === 'ending' && event.failure === 'context_overflow';
}

/** Whether it tells of something that happened on the way to a reply. */
export function isNote(event: LogEvent): event is EventOf<'request' | 'retry' | 'trim' | 'summary'> {
  return event.type === 'request' ? event.omitted !== undefined : ['retry', 'trim', 'summary'].includes(event.type);
}

export function repliesIn(turns: TurnStory[]): ReplyStory[] {
  return turns.flatMap((turn) => turn.items.filter((item) => item.kind === 'reply'));
}

/** Whether the turn has left agent.messages: the next question withdrew it, and it had done nothing. */
export function isLeftOut(turn: TurnStory, next: TurnStory | undefined): boolean {
  return (
    next?.event.withdraws === true && !callsIn([turn]).some(({ step, record }) => step && record && hasActed(record))
  );
}

export function callsIn(turns: TurnStory[]): CallStory[] {
  return repliesIn(turns).flatMap((reply) => reply.calls);
}

/** The questions and steps that a walk through the branch visits, in order. */
export function placesIn(turns: TurnStory[]): Place[] {
  const reached = (call: CallStory): boolean => call.step !== undefined || call.held !== undefined;
  return turns.flatMap((turn) => [
    turn,
    ...turn.items.flatMap((item): Place[] => {
      if (item.kind === 'reply') return [item, ...item.calls.filter(reached)];
      return item.event.type === 'hold' ? [item] : [];
    }),
  ]);
}

/** The pending stop, with the key of what it holds. */
export function stopIn(turns: TurnStory[]): { key: string; hold: EventOf<'hold'> } | undefined {
  const place = placesIn(turns.slice(-1)).at(-1);
  return place?.event.type === 'hold' ? { key: place.key, hold: place.event } : undefined;
}
