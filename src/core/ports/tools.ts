import type { Call, CallResult, Check } from '../log/calls';
import type { DataState } from '../log/data-state';
import type { SetValues } from '../log/set-values';
import type { Setup, Tool } from '../log/setup';

export interface CallScope {
  setup: Setup;
  data: DataState;
  setValues: SetValues;
  signal: AbortSignal;
}

export interface Tools {
  /** Why these arguments cannot be used, in words for a person, or undefined when they can. */
  inputProblem(tool: Tool, call: Call, setup: Setup): Promise<string | undefined>;
  /** The checks from `input` to `authorized`. */
  admit(tool: Tool, call: Call, scope: CallScope): Promise<{ checks: Check[] } | { refusal: CallResult }>;
  /** Runs the tool. Its changes take effect only if the result is appended to the log. */
  execute(tool: Tool, call: Call, scope: CallScope): Promise<CallResult>;
}
