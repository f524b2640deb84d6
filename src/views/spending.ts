import { counted, formatNumber, t } from '../base/l10n';
import { memoByObject } from '../base/memo';
import { costOf, isFree, windowOf } from '../conversation/model-facts';
import type { TurnStory } from '../conversation/turns';
import type { EventTree } from '../core/log/event-tree';
import type { EventOf, LogEvent } from '../core/log/events';
import { estimatedTokens, lengthOf, type RequestSize, tokensRead } from '../core/log/request-size';
import type { ModelSettings } from '../core/ports/model';

/** A reply or a summary, with the model that wrote it. */
export interface ModelCall {
  event: EventOf<'reply' | 'summary'>;
  model?: ModelSettings;
}

export interface Spending {
  /** Cached tokens included. */
  read: number;
  cached: number;
  /** Written to the cache. */
  stored: number;
  written: number;
  /** In US dollars. Null when any call's price or usage is unknown. */
  cost: number | null;
  /** The cost of the other calls, and how many those leave out. */
  knownCost: number;
  unpriced: number;
  isEstimate: boolean;
}

/** A reply that the user wrote, or that was imported, is no model call. */
function isModelCall(event: LogEvent): event is ModelCall['event'] {
  return (event.type === 'reply' && !event.author) || event.type === 'summary';
}

export function modelCallsIn(turns: TurnStory[]): ModelCall[] {
  return turns.flatMap(({ items }) =>
    items.flatMap(({ event, setup }) => (isModelCall(event) ? [{ event, model: setup?.model }] : [])),
  );
}

/** Branches share their earlier steps, which were paid for once. */
export function modelCallsOf(tree: EventTree): ModelCall[] {
  const calls = new Map<LogEvent, ModelCall>();
  for (const branch of tree.branches) {
    let model: ModelSettings | undefined;
    for (const event of tree.path(branch)) {
      if (event.type === 'setup') model = event.setup.model;
      else if (isModelCall(event) && !calls.has(event)) calls.set(event, { event, model });
    }
  }
  return [...calls.values()];
}

function modelOf({ event, model }: ModelCall): ModelSettings | undefined {
  return model && event.baseUrl ? { ...model, baseUrl: event.baseUrl } : model;
}

/** Finding a price takes a search of the table, and a call's never changes. */
const costs = new WeakMap<object, number | undefined>();

function costOfCall(call: ModelCall): number | undefined {
  if (!costs.has(call.event)) costs.set(call.event, priceCall(call));
  return costs.get(call.event);
}

function priceCall(call: ModelCall): number | undefined {
  const [model, { usage }] = [modelOf(call), call.event];
  if (!model) return undefined;
  if (usage) return costOf(usage, model, call.event.at);
  return isFree(model) ? 0 : undefined;
}

function totalOf(parts: Spending[]): Spending {
  const total: Spending = {
    read: 0,
    cached: 0,
    stored: 0,
    written: 0,
    cost: 0,
    knownCost: 0,
    unpriced: 0,
    isEstimate: false,
  };
  for (const { read, cached, stored, written, cost, knownCost, unpriced, isEstimate } of parts) {
    total.read += read;
    total.cached += cached;
    total.stored += stored;
    total.written += written;
    total.cost = total.cost === null || cost === null ? null : total.cost + cost;
    total.knownCost += knownCost;
    total.unpriced += unpriced;
    total.isEstimate ||= isEstimate;
  }
  return total;
}

export function spendingOf(calls: ModelCall[]): Spending {
  return totalOf(
    calls.map((call) => {
      const [{ usage }, cost] = [call.event, costOfCall(call)];
      return {
        read: usage ? tokensRead(usage) : 0,
        cached: usage?.cacheReadTokens ?? 0,
        stored: usage?.cacheWriteTokens ?? 0,
        written: usage?.outputTokens ?? 0,
        cost: cost ?? null,
        knownCost: cost ?? 0,
        unpriced: cost === undefined ? 1 : 0,
        // A script reads and writes no tokens, so it has none to report.
        isEstimate: usage ? Boolean(usage.estimated) : call.model?.provider !== 'script',
      };
    }),
  );
}

const spendingOfTurn = memoByObject((turn: TurnStory) => spendingOf(modelCallsIn([turn])));

export function spendingInTurns(turns: TurnStory[]): Spending {
  return totalOf(turns.map(spendingOfTurn));
}

/** The keys of the command line's JSON. A count that a service did not report is null, and so is any sum of it. */
export interface ReportedSpending {
  usage: { inputTokens: number | null; outputTokens: number | null };
  /** Read from the cache, and not among `usage.inputTokens`. */
  cachedTokens: number | null;
  /** In US dollars. */
  cost: number | null;
}

export function reportedSpending({ read, cached, stored, written, cost, isEstimate }: Spending): ReportedSpending {
  if (isEstimate) return { usage: { inputTokens: null, outputTokens: null }, cachedTokens: null, cost };
  return { usage: { inputTokens: read - cached - stored, outputTokens: written }, cachedTokens: cached, cost };
}

/** Empty for a script, which has neither tokens nor a cost. */
export function spendingText({ read, cached, written, knownCost, unpriced, isEstimate }: Spending): string {
  if (read + written === 0) return unpriced > 0 ? t`tokens and cost unknown` : '';
  const about = isEstimate ? '~' : '';
  const [input, output] = [about + formatNumber(read), about + formatNumber(written)];
  const tokens =
    cached > 0 ? t`${input} in (${formatNumber(cached)} cached), ${output} out` : t`${input} in, ${output} out`;
  if (knownCost === 0) return unpriced > 0 ? `${tokens} · ${t`cost unknown`}` : tokens;
  const sum = knownCost < 0.0001 ? t`under $0.0001` : `${about}$${knownCost.toFixed(knownCost < 1 ? 4 : 2)}`;
  const rest = unpriced > 0 ? ` + ${counted(unpriced, 'call of unknown cost', 'calls of unknown cost')}` : '';
  return `${tokens} · ${sum}${rest}`;
}

/** What one model call was sent. */
export interface ContextView {
  /** In tokens. Providers report only the total, so it is shared out by the parts' lengths. */
  parts: RequestSize;
  total: number;
  window?: number;
  text: string;
}

export function contextOf(call: ModelCall): ContextView | undefined {
  const [model, { event }] = [modelOf(call), call];
  if (event.type !== 'reply' || event.author || !event.sent) return undefined;
  const { sent, usage } = event;
  const characters = lengthOf(sent);
  const total = (usage && tokensRead(usage)) || estimatedTokens(sent);
  const share = (part: number): number => Math.round((total * part) / characters);
  const window = model?.contextTokens ?? event.window ?? (model && windowOf(model));
  const tokens = usage && !usage.estimated ? t`${formatNumber(total)} tokens` : t`About ${formatNumber(total)} tokens`;
  return {
    parts: {
      prompt: share(sent.prompt),
      tools: share(sent.tools),
      history: share(sent.history),
      results: share(sent.results),
    },
    total,
    window,
    text: window
      ? t`${tokens}, ${((100 * total) / window).toFixed(1)}% of a window of ${formatNumber(window)}`
      : t`${tokens}; the window is unknown`,
  };
}
