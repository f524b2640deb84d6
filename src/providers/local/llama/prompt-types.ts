import type * as NodeLlamaCpp from 'node-llama-cpp';
import type { ChatHistoryItem, ChatWrapper } from 'node-llama-cpp';
import type { LocalRequest } from '../protocol';

/** Passed around rather than imported, since it is optional and only `import()` can load it. */
export type Library = typeof NodeLlamaCpp;

/** What the library's chat call needs to prompt a model for one reply, and to read the calls in it. */
export interface Prompt {
  wrapper: ChatWrapper;
  history: ChatHistoryItem[];
}

export type PromptBuilder = (request: LocalRequest) => Prompt;
