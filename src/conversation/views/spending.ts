import type { EventTree } from '../../core/event-tree';
import type { EventOf } from '../../core/events';
import { formatNumber, t } from '../../core/l10n';
import type { ModelSettings } from '../../core/model';
import { costOf, priceOf, windowOf } from '../../core/model-facts';
import { estimatedTokens, lengthOf, type RequestSize, tokensRead } from '../../core/request-size';
import { storyOf, type TurnStory } from './story';

/** A reply or a summary, with the model that wrote it. */
export interface ModelCall {
  event: EventOf<'reply' | 'summary'>;
  model?: ModelSettings;
}

export interface Spending {
  /** Cached tokens included. */
  read: number;
  cached: number;
  written: number;
  /** In US dollars. Null when any call's price or usage is unknown. */
  cost: number | null;
  isEstimate: boolean;
}

/** A reply that the user wrote, or that was imported, is no model call. */
export function modelCallsIn(turns: TurnStory[]): ModelCall[] {
  return turns.flatMap(({ items }) =>
    items.flatMap(({ event, setup }) =>
      (event.type === 'reply' && !event.author) || event.type === 'summary' ? [{ event, model: setup?.model }] : [],
    ),
  );
}

/** Branches share their earlier steps, which were paid for once. */
export function modelCallsOf(tree: EventTree): ModelCall[] {
  const calls = tree.branches.flatMap((branch) => modelCallsIn(storyOf(tree, branch)));
  return [...new Map(calls.map((call) => [call.event.id, call])).values()];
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
  if (usage) return costOf(usage, model);
  const price = priceOf(model);
  return price?.input === 0 && price.output === 0 ? 0 : undefined;
}

export function spendingOf(calls: ModelCall[]): Spending {
  const usages = calls.flatMap(({ event }) => event.usage ?? []);
  const sum = (values: (number | undefined)[]): number =>
    values.reduce((total: number, amount = 0) => total + amount, 0);
  const amounts = calls.map(costOfCall);
  return {
    read: sum(usages.map(tokensRead)),
    cached: sum(usages.map((usage) => usage.cacheReadTokens)),
    written: sum(usages.map((usage) => usage.outputTokens)),
    cost: amounts.includes(undefined) ? null : sum(amounts),
    isEstimate: usages.length < calls.length || usages.some((usage) => usage.estimated),
  };
}

/** Empty for a script, which has neither tokens nor a cost. */
export function spendingText({ read, cached, written, cost, isEstimate }: Spending): string {
  if (read + written === 0) return cost === null ? t`tokens and cost unknown` : '';
  const about = isEstimate ? '~' : '';
  const [input, output] = [about + formatNumber(read), about + formatNumber(written)];
  const tokens =
    cached > 0 ? t`${input} in (${formatNumber(cached)} cached), ${output} out` : t`${input} in, ${output} out`;
  if (cost === 0) return tokens;
  if (cost === null) return `${tokens} · ${t`cost unknown`}`;
  return `${tokens} · ${cost < 0.0001 ? t`under $0.0001` : `${about}$${cost.toFixed(cost < 1 ? 4 : 2)}`}`;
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
