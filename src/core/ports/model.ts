import * as v from 'valibot';
import type { JsonObject } from '../../base/json';
import type { Message, OpaqueBlock, Reasoning, TextBlock } from '../log/messages';
import { flag, jsonObject, optionalNumber, optionalText, texts } from '../log/schema-parts';

export const providerNames = ['bedrock', 'anthropic', 'openai', 'vscode', 'local', 'script'] as const;
/** `program` stands for whichever model a launched program asks by itself. */
export type ProviderName = (typeof providerNames)[number] | 'program';

/** US dollars for a million tokens. */
export const Price = v.object({
  input: v.number(),
  output: v.number(),
  cacheRead: optionalNumber,
  cacheWrite: optionalNumber,
});
export type Price = v.InferOutput<typeof Price>;

/** A setting that is absent is not sent. None of these is a credential: they are stored in the log. */
export const ModelSettings = v.object({
  provider: v.picklist([...providerNames, 'program']),
  /** A hosted model's id; a local model's name or GGUF file; a script's file. Files are relative to the agent file. */
  id: optionalText,
  region: optionalText,
  profile: optionalText,
  temperature: optionalNumber,
  topP: optionalNumber,
  maxTokens: optionalNumber,
  stopSequences: v.optional(texts),
  /** How long the provider may stay silent before the call fails. */
  idleSeconds: optionalNumber,
  /** The model's window, where Spotter does not know it. A local model is loaded with it. */
  contextTokens: optionalNumber,
  /** For `openai` and `anthropic`: the service's address. It is used only once the user has accepted it. */
  baseUrl: optionalText,
  /** For `openai`: which of its two wire formats. */
  api: v.optional(v.picklist(['chat', 'responses'])),
  /** For Bedrock: mark the prompt for caching. */
  cache: v.optional(v.boolean()),
  /** Let the model think: for up to this many tokens, where it takes a budget. */
  reasoningTokens: optionalNumber,
  reasoningEffort: v.optional(v.picklist(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])),
  guardrail: v.optional(v.object({ id: v.string(), version: v.string() })),
  /** Overrides the price list. */
  price: v.optional(Price),
});
export type ModelSettings = v.InferOutput<typeof ModelSettings>;

/** A model chosen in place of the agent file's. */
export const ModelChoice = v.pick(ModelSettings, ['provider', 'id', 'profile', 'region', 'baseUrl']);
export type ModelChoice = v.InferOutput<typeof ModelChoice>;

/** The settings that some models refuse, and that a request can do without. */
export const omissible = ['temperature', 'topP', 'stopSequences', 'reasoningTokens', 'reasoningEffort'] as const;
export type Omissible = (typeof omissible)[number];

/** The window that a local model is loaded with, unless the agent file sets another. */
export const localWindow = 8192;

export const ToolChoice = v.union([v.picklist(['auto', 'none', 'required']), v.object({ tool: v.string() })]);
export type ToolChoice = v.InferOutput<typeof ToolChoice>;

export const ToolSpec = v.object({ name: v.string(), description: optionalText, input: jsonObject });
export type ToolSpec = v.InferOutput<typeof ToolSpec>;

/**
 * What `buildRequest` guarantees: roles alternate from a user message, each toolUse has exactly one result at the
 * start of the next message, ids and names are legal, each input is an object, and no text or content is blank.
 * `tools` can be empty while the history holds tool blocks.
 */
export interface ModelRequest {
  model: ModelSettings;
  system?: string;
  messages: Message[];
  tools: ToolSpec[];
  toolChoice: ToolChoice;
}

export const Usage = v.object({
  /** Leaves out cached tokens, as Bedrock does. */
  inputTokens: v.number(),
  outputTokens: v.number(),
  cacheReadTokens: optionalNumber,
  cacheWriteTokens: optionalNumber,
  /** The provider reported none, and these were counted or guessed. */
  estimated: flag,
});
export type Usage = v.InferOutput<typeof Usage>;

/** A block as the provider sent it. The core parses `json`, and mends missing or repeated ids. */
export type RawBlock =
  TextBlock | OpaqueBlock | { reasoningContent: Reasoning } | { toolCall: { id: string; name: string; json: string } };

export interface RawReply {
  blocks: RawBlock[];
  /** In Bedrock's words: end_turn, tool_use, max_tokens and so on. An unknown word passes through. */
  stopReason: string;
  usage?: Usage;
  /** The most input tokens that the model takes, where the provider says. */
  window?: number;
  /** Where the request went, when the settings alone do not say. Prices depend on it. */
  baseUrl?: string;
}

export const FailureKind = v.picklist([
  'no_credentials',
  'expired_login',
  'bad_credentials',
  'access_denied',
  'wrong_model',
  'unscripted',
  'no_region',
  'unaccepted_endpoint',
  'needs_download',
  'no_runtime',
  'context_overflow',
  'throttled',
  'unreachable',
  'stalled',
  'broken_stream',
  'refused_request',
  'provider_error',
]);
export type FailureKind = v.InferOutput<typeof FailureKind>;

export interface ModelFailure {
  kind: FailureKind;
  /** The cause, then the next step, written for the user. */
  message: string;
  /** How many times the same request is worth sending again. `askModel` does the waiting and retrying. */
  retries: number;
  /** For `needs_download`: what the user is asked to agree to. */
  download?: { name: string; bytes: number };
  /** The service would take the request with these settings. One that is undefined is left out. */
  instead?: Partial<ModelSettings>;
  /** The service would take the request without the reasoning in its history. */
  refusesReasoning?: true;
}

export type ModelOutcome = { reply: RawReply } | { failure: ModelFailure } | { cancelled: true };

export type Delta =
  | { kind: 'text'; text: string }
  | { kind: 'reasoning'; text: string }
  | { kind: 'call'; name: string }
  /** What the provider is busy with before the first token, such as loading a model. `done` goes from 0 to 1. */
  | { kind: 'activity'; text: string; done?: number };

export interface CallOptions {
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** Called just before each request leaves, with its body and the settings that it was made with. */
  onSend?(body: JsonObject, model: ModelSettings): void;
  /** In a program's run: the branch of the conversation that asks. */
  branch?: string;
}

export interface Provider {
  /** Why this model cannot be used now, or undefined when it can. Sends nothing to a model. */
  obstacle(model: ModelSettings): Promise<ModelFailure | undefined>;
  /** The settings as this model takes them: with defaults, and without those that it is known to refuse. */
  fit?(model: ModelSettings): ModelSettings;
  /** The request as it would go to the model. It sends nothing, and loads no library. */
  wire(request: ModelRequest): JsonObject;
  /** One attempt. Never rejects, and settles promptly once the signal is aborted. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome>;
  dispose(): Promise<void>;
}
