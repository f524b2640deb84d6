import * as v from 'valibot';
import { FailureKind } from '../ports/model';
import { Outcome } from './calls';
import { Exit } from './program-events';
import { flag, optionalNumber, optionalText, texts } from './schema-parts';

/* Why a turn ended, or a reply was discarded. The log holds codes, and views/endings.ts has the words. */

export const Status = v.picklist(['answered', 'cut_off', 'blocked', 'limit', 'cancelled', 'failed']);
export type Status = v.InferOutput<typeof Status>;

/** Why a reply was left out of agent.messages. */
export const Discard = v.variant('code', [
  v.object({ code: v.literal('malformed'), stopReason: v.string() }),
  /** `toolChoice` demanded a call, to `tool` if it names one. */
  v.object({ code: v.literal('choice_ignored'), tool: optionalText }),
  v.object({ code: v.literal('no_tool_named') }),
  /** Older formats stored a sentence. */
  v.object({ code: v.literal('text'), text: v.string() }),
]);
export type Discard = v.InferOutput<typeof Discard>;

/** Where a program's rerun left its recorded path. `text` is the question that it asked, or the tool that it lacks. */
export const Divergence = v.object({
  step: v.string(),
  how: v.picklist(['question', 'tool', 'skipped', 'ended', 'history']),
  text: optionalText,
});
export type Divergence = v.InferOutput<typeof Divergence>;

export const Cause = v.variant('code', [
  /** Without `limit`, the service's own limit applied. `isDefault` means that the agent file set none. */
  v.object({ code: v.literal('max_tokens'), limit: optionalNumber, isDefault: flag }),
  v.object({
    code: v.picklist([
      'window_full',
      'guardrail',
      'content_filter',
      'no_answer',
      'imported_no_answer',
      'program_max_tokens',
    ]),
  }),
  v.object({ code: v.literal('unknown_stop_reason'), stopReason: v.string() }),
  v.object({ code: v.literal('discarded_replies'), count: v.number(), last: Discard }),
  v.object({ code: v.literal('turn_tokens'), used: v.number(), limit: v.number() }),
  v.object({ code: v.literal('model_calls'), limit: v.number() }),
  v.object({ code: v.literal('redo_failed'), tool: v.string(), outcome: Outcome, result: v.string() }),
  /** A call's arguments hold a value, such as a new row's id, that came out differently in the redo. */
  v.object({ code: v.literal('redo_outdated'), tool: v.string(), value: v.string() }),
  v.object({ code: v.literal('program_crashed'), ...Exit.entries }),
  v.object({ code: v.literal('program_silent'), seconds: v.number() }),
  v.object({ code: v.literal('program_diverged'), ...Divergence.entries }),
]);
export type Cause = v.InferOutput<typeof Cause>;

export const Ending = v.object({
  type: v.literal('ending'),
  status: Status,
  cause: v.optional(Cause),
  /** The last reply asked for calls, and none of them was run. */
  leftCalls: flag,
  /** For a failure outside the loop, such as a provider's: what was reported. */
  message: optionalText,
  failure: v.optional(FailureKind),
  /** The key of the agent file that lifts the limit which ended the turn. */
  setting: v.optional(texts),
  /** A model call was under way, and this is the text that had arrived. It is not part of agent.messages. */
  partial: optionalText,
});
export type Ending = v.InferOutput<typeof Ending>;

export const answered: Ending = { type: 'ending', status: 'answered' };
export const stopped: Ending = { type: 'ending', status: 'cancelled' };
