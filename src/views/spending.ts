import { counted, formatNumber, t } from '../base/l10n';
import { memoByObject } from '../base/memo';
import { costOf, isFree, windowOf } from '../conversation/models/model-facts';
import type { EventTree } from '../core/log/event-tree';
import type { EventOf, LogEvent } from '../core/log/events';
import { estimatedTokens, lengthOf, type RequestSize, tokensRead } from '../core/log/request-size';
import type { Turn } from '../core/log/turns';
import type { ModelSettings, Usage } from '../core/ports/model';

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

export function modelCallsIn(turns: Turn[]): ModelCall[] {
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

/** Each redraw adds up every call of the branch, and looking up 3,000 prices takes about 70 ms. */
const costOfCall = memoByObject((_event: LogEvent, call: ModelCall): number | undefined => {
  const [model, { usage }] = [modelOf(call), call.event];
  if (!model) return undefined;
  if (usage) return costOf(usage, model, call.event.at);
  return isFree(model) ? 0 : undefined;
});

export function spendingOf(calls: ModelCall[]): Spending {
  const tokens = (count: (usage: Usage) => number | undefined): number =>
    calls.reduce((sum, { event: { usage } }) => sum + ((usage && count(usage)) ?? 0), 0);
  const costs = calls.flatMap((call) => costOfCall(call.event, call) ?? []);
  const knownCost = costs.reduce((sum, cost) => sum + cost, 0);
  const unpriced = calls.length - costs.length;
  return {
    read: tokens(tokensRead),
    cached: tokens((usage) => usage.cacheReadTokens),
    stored: tokens((usage) => usage.cacheWriteTokens),
    written: tokens((usage) => usage.outputTokens),
    cost: unpriced > 0 ? null : knownCost,
    knownCost,
    unpriced,
    // A script reads and writes no tokens, so it has none to report.
    isEstimate: calls.some(({ event: { usage }, model }) => (usage ? usage.estimated : model?.provider !== 'script')),
  };
}

export function spendingInTurns(turns: Turn[]): Spending {
  return spendingOf(modelCallsIn(turns));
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

export function contextView(call: ModelCall): ContextView | undefined {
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
