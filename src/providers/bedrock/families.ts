import type { SchemaRoot } from '../shared/tool-schema';

/** What Converse takes differs by model. */
export interface Family {
  toolChoices: readonly ('auto' | 'any' | 'tool')[];
  /** Whether a toolResult may have a `status`. */
  resultStatus: boolean;
  /** Whether the user's text may share a message with tool results. */
  textBesideResults: boolean;
  /** Where an image may stand: in a result too, only in the user's own content, or nowhere. */
  images: 'results' | 'prompts' | 'none';
  /** Which reasoning blocks are sent back. */
  reasoning: 'all' | 'signed' | 'none';
  schemaRoot: SchemaRoot;
  /** What a cache point may follow. `prompts` are user messages without tool results, and `results` those with them. */
  cachePoints: readonly ('tools' | 'system' | 'prompts' | 'results')[];
}

/** The form that every model takes. An application inference profile gets it too: its ARN names no model. */
const baseline: Family = {
  toolChoices: [],
  resultStatus: false,
  textBesideResults: false,
  images: 'prompts',
  reasoning: 'all',
  schemaRoot: 'uncombined',
  cachePoints: [],
};
const fullToolSupport: Family = {
  ...baseline,
  toolChoices: ['auto', 'any', 'tool'],
  resultStatus: true,
  textBesideResults: true,
  images: 'results',
};
const earlyClaude: Family = { ...fullToolSupport, reasoning: 'signed', schemaRoot: 'plainNames' };
const claude: Family = { ...earlyClaude, cachePoints: ['tools', 'system', 'prompts', 'results'] };
/** Nova is reported to refuse some points in a conversation with tools, so it gets none beside a result. */
const nova: Family = { ...fullToolSupport, schemaRoot: 'bare', cachePoints: ['system', 'prompts'] };
const withoutReasoning: Family = { ...baseline, reasoning: 'none' };

/** The first match wins. No pattern is anchored, because a profile's id and an ARN end in the model's id. */
const families: [RegExp, Family][] = [
  [/anthropic\.claude-3-5-haiku/, { ...claude, images: 'none' }],
  [/anthropic\.claude-3-(?!7)/, earlyClaude],
  [/anthropic\.claude-(v2|instant)/, { ...earlyClaude, toolChoices: ['auto'], images: 'none' }],
  [/anthropic\.claude/, claude],
  [/amazon\.nova-micro/, { ...nova, reasoning: 'none', images: 'none' }],
  [/amazon\.nova-(lite|pro|premier)/, { ...nova, reasoning: 'none' }],
  [/amazon\.nova/, nova],
  [/mistral\.mistral-large/, { ...withoutReasoning, toolChoices: ['auto', 'any'] }],
  [/meta\.llama/, { ...withoutReasoning, toolChoices: ['auto'] }],
  [/mistral\.(?!magistral)|deepseek\.|writer\.|cohere\.|ai21\.|amazon\.titan/, withoutReasoning],
];

export function familyOf(modelId: string): Family {
  return families.find(([pattern]) => pattern.test(modelId))?.[1] ?? baseline;
}
