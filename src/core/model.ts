import type { Json, JsonObject } from './json';
import type { Message, Reasoning } from './messages';

export const providerNames = ['bedrock', 'openai', 'vscode', 'local', 'script'] as const;
export type ProviderName = (typeof providerNames)[number];

/** A setting that is absent is not sent. None of these is a credential: they are stored in the log. */
export interface ModelSettings {
  provider: ProviderName;
  /** A Bedrock model id; a local model's name or GGUF file; a script's file. Files are relative to the agent file. */
  id?: string;
  region?: string;
  profile?: string;
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  stopSequences?: string[];
  /** How long the provider may stay silent before the call fails. */
  idleSeconds?: number;
  /** The model's window, where Spotter does not know it. A local model is loaded with it. */
  contextTokens?: number;
  /** For `openai`: the address that ends before /chat/completions. It is used only once the user has accepted it. */
  baseUrl?: string;
  /** For Bedrock: mark the prompt for caching. */
  cache?: boolean;
  /** For Bedrock: let the model think, for up to this many tokens. */
  reasoningTokens?: number;
  guardrail?: { id: string; version: string };
  /** In place of the price table's. */
  price?: Price;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export type ToolChoice = 'auto' | 'none' | 'required' | { tool: string };

export interface ToolSpec {
  name: string;
  description?: string;
  input: JsonObject;
}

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

export interface Usage {
  /** Leaves out cached tokens, as Bedrock does. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** The provider reported none, and these were counted or guessed. */
  estimated?: true;
}

/** A block as the provider sent it. The core parses `json`, and mends missing or repeated ids. */
export type RawBlock =
  { text: string } | { reasoningContent: Reasoning } | { toolCall: { id: string; name: string; json: string } };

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

export type FailureKind =
  | 'no_credentials'
  | 'expired_login'
  | 'bad_credentials'
  | 'access_denied'
  | 'wrong_model'
  | 'no_region'
  | 'unaccepted_endpoint'
  | 'needs_download'
  | 'no_runtime'
  | 'context_overflow'
  | 'throttled'
  | 'unreachable'
  | 'stalled'
  | 'broken_stream'
  | 'refused_request'
  | 'provider_error';

export interface ModelFailure {
  kind: FailureKind;
  /** The cause, then the next step, written for the user. */
  message: string;
  /** How many times the same request is worth sending again. The loop does the waiting and retrying. */
  retries: number;
  /** For `needs_download`: what the user is asked to agree to. */
  download?: { name: string; bytes: number };
}

export type ModelOutcome = { reply: RawReply } | { failure: ModelFailure } | { cancelled: true };

export type Delta =
  | { kind: 'text'; text: string }
  | { kind: 'reasoning'; text: string }
  | { kind: 'call'; name: string }
  /** What the provider is busy with before the first token, such as loading a model. */
  | { kind: 'activity'; text: string };

export interface CallOptions {
  signal: AbortSignal;
  onDelta(delta: Delta): void;
}

export interface Provider {
  /** Why this model cannot be used now, or undefined when it can. Sends nothing to a model. */
  obstacle(model: ModelSettings): Promise<ModelFailure | undefined>;
  /** The request as it goes to the model. `call` sends exactly this. Pure, and loads no library. */
  wire(request: ModelRequest): Json;
  /** One attempt. Never rejects, and settles promptly once the signal is aborted. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelOutcome>;
  dispose(): Promise<void>;
}
