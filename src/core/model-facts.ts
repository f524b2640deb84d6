import { t } from './l10n';
import type { ModelSettings, Price, Usage } from './model';

/** The date of the oldest price in the table. */
export const pricesAsOf: string = t`August 2026`;

interface Facts {
  price?: Price;
  /** The most input tokens that the model takes. */
  window?: number;
}

const free: Price = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
export const localWindow = 8192;

/**
 * On-demand prices from lib/ruby_llm/models.json in github.com/crmne/ruby_llm (August 2026), with the 5-minute cache.
 * That list has us., jp. and au. at the global price, and other reports have them 10% higher like eu. The higher is
 * used. The window is from AWS's model card. The first match wins.
 */
const bedrockModels: [RegExp, Facts][] = [
  [
    /^global\.anthropic\.claude-haiku-4-5-20251001-v1:0$/,
    { price: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 }, window: 200_000 },
  ],
  [
    /^(us|eu|jp|au)\.anthropic\.claude-haiku-4-5-20251001-v1:0$/,
    { price: { input: 1.1, output: 5.5, cacheRead: 0.11, cacheWrite: 1.375 }, window: 200_000 },
  ],
  [/(^|\.)anthropic\.claude-haiku-4-5-20251001-v1:0$/, { window: 200_000 }],
];

/**
 * Standard prices from OpenAI's pricing page of 5 November 2026, as reported in github.com/api-evangelist/posts.
 * Models whose rate rises with the prompt's length are left out, because a Price cannot say that.
 * Windows are from scriptbyai.com/token-limit-openai-chatgpt (October 2025). GPT-5 keeps 128,000 of its 400,000 for output.
 */
const openAiModels = new Map<string, Facts>([
  ['gpt-5', { price: { input: 1.25, output: 10, cacheRead: 0.125 }, window: 272_000 }],
  ['gpt-5-mini', { price: { input: 0.25, output: 2, cacheRead: 0.025 } }],
  ['gpt-5-nano', { price: { input: 0.05, output: 0.4, cacheRead: 0.005 } }],
  ['gpt-4.1', { price: { input: 2, output: 8, cacheRead: 0.5 }, window: 1_047_576 }],
  ['gpt-4o-mini', { price: { input: 0.15, output: 0.6, cacheRead: 0.075 }, window: 128_000 }],
  ['o3', { price: { input: 2, output: 8, cacheRead: 0.5 }, window: 200_000 }],
]);

/** Undefined when the price is not known. */
export function priceOf(model: ModelSettings): Price | undefined {
  return model.price ?? factsOf(model)?.price;
}

export function windowOf(model: ModelSettings): number | undefined {
  return model.contextTokens ?? factsOf(model)?.window;
}

/** In US dollars. Undefined when tokens were used whose rate is not known. */
export function costOf(usage: Usage, model: ModelSettings): number | undefined {
  const price = priceOf(model);
  if (!price) return undefined;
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

function factsOf({ provider, id = '', baseUrl }: ModelSettings): Facts | undefined {
  switch (provider) {
    case 'local':
      return { price: free, window: localWindow };
    case 'script':
      return { price: free };
    case 'bedrock': {
      // Other partitions, such as GovCloud, have other prices.
      const name = id.replace(/^arn:aws:bedrock:[^/]*:(inference-profile|foundation-model)\//, '');
      return bedrockModels.find(([pattern]) => pattern.test(name))?.[1];
    }
    case 'openai':
      return isOpenAi(baseUrl) ? openAiModels.get(id.replace(/-\d{4}-\d\d-\d\d$/, '')) : undefined;
    case 'vscode':
      return undefined;
  }
}

/** Another server can give any model the same name, at any price. */
function isOpenAi(baseUrl: string | undefined): boolean {
  return baseUrl === undefined || /^https:\/\/api\.openai\.com(:443)?(\/|$)/i.test(baseUrl);
}
