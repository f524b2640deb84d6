import type * as PriceList from '@pydantic/genai-prices';
import { tokensRead } from '../../core/log/request-size';
import { localWindow, type ModelSettings, type Price, type Usage } from '../../core/ports/model';

/* Prices and windows are those of the data set that @pydantic/genai-prices carries. It is never asked to update. */

/** The price list takes 60 ms to load, so it is loaded only when a hosted model's price or window is needed. */
function priceList(): typeof PriceList {
  return require('@pydantic/genai-prices');
}

const noTokens: Usage = { inputTokens: 0, outputTokens: 0 };

export function isFree({ provider, price }: ModelSettings): boolean {
  return price ? price.input === 0 && price.output === 0 : provider === 'local' || provider === 'script';
}

export function windowOf(model: ModelSettings): number | undefined {
  if (model.provider === 'local') return model.contextTokens ?? localWindow;
  return model.contextTokens ?? listed(noTokens, model)?.model.context_window;
}

/** In US dollars, at the prices of the day of the call. Undefined when tokens were used whose rate is not known. */
export function costOf(usage: Usage, model: ModelSettings, at?: string): number | undefined {
  if (model.price) return costAt(model.price, usage);
  if (isFree(model)) return 0;
  // Other partitions of AWS have other prices, which the list lacks.
  return /^(us-gov\.|arn:aws-)/.test(model.id ?? '') ? undefined : listed(usage, model, at)?.total_price;
}

function costAt(price: Price, usage: Usage): number | undefined {
  const items: [tokens: number | undefined, rate: number | undefined][] = [
    [usage.inputTokens, price.input],
    [usage.outputTokens, price.output],
    [usage.cacheReadTokens, price.cacheRead],
    [usage.cacheWriteTokens, price.cacheWrite],
  ];
  let millionths = 0;
  for (const [tokens, rate] of items) {
    if (!tokens) continue;
    if (rate === undefined) return undefined;
    millionths += tokens * rate;
  }
  return millionths / 1_000_000;
}

function listed(usage: Usage, model: ModelSettings, at?: string): PriceList.PriceCalculation | undefined {
  const providerId = sellerOf(model);
  if (!providerId || !model.id) return undefined;
  const tokens = {
    input_tokens: tokensRead(usage),
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
  };
  const name = model.id.replace(/^arn:aws:bedrock:[^/]*:(inference-profile|foundation-model)\//, '');
  try {
    return priceList().calcPrice(tokens, name, { providerId, timestamp: at ? new Date(at) : undefined }) ?? undefined;
  } catch {
    // The library throws on impossible counts and dates, which a damaged log can hold.
    return undefined;
  }
}

/** Another server can give any model the same name, at any price, so the address decides. */
function sellerOf({ provider, baseUrl }: ModelSettings): string | undefined {
  if (provider === 'bedrock') return 'aws';
  if (provider !== 'openai' && provider !== 'anthropic') return undefined;
  if (!baseUrl) return provider;
  const seller = priceList().findProvider({ providerApiUrl: baseUrl });
  // The list's patterns also match a host that only begins like the seller's.
  const [matched = ''] = (seller && new RegExp(seller.api_pattern).exec(baseUrl)) || [];
  return URL.canParse(matched) && new URL(matched).host === new URL(baseUrl).host ? seller?.id : undefined;
}
