import type { JsonObject } from '../../base/json';
import type { Caller } from '../../base/workers/protocol';
import type { Delta, ModelOutcome } from '../../core/ports/model';

/** A message in the shape that chat templates take. */
export type TemplateMessage =
  | { role: 'system' | 'user'; content: string }
  | { role: 'tool'; name: string; content: string }
  | { role: 'assistant'; content: string; tool_calls?: TemplateCall[] };

export type TemplateCall = { type: 'function'; function: { name: string; arguments: JsonObject } };

export type LocalTool = { name: string; description?: string; parameters: JsonObject };

export type LocalRequest = {
  messages: TemplateMessage[];
  /** The tools that the prompt describes. */
  tools: LocalTool[];
  contextTokens: number;
  /** The names of the tools that the grammar lets the model call. */
  callable: string[];
  mustCall: boolean;
  /** Zero turns thinking off. */
  thoughtTokens: number;
  maxTokens: number;
  temperature?: number;
  topP?: number;
  stopSequences?: string[];
};

export interface LocalCall {
  call: LocalRequest;
  file: string;
  /** Where the evaluated prompt is saved, so that the next process need not read it again. */
  promptCacheFolder?: string;
}

/** `prompt` is the text that the model is about to read. `working` restarts the time limit while nothing can be shown. */
export type ModelProgress = { prompt: string } | { delta: Delta } | { working: true };

export type ModelApi = { generate(request: LocalCall, caller: Caller<ModelProgress>): Promise<ModelOutcome> };
