import type { Json, JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Setup } from '../agent';
import type { StartingImage } from '../ports/database';
import type { FailureKind, Omissible, Usage } from '../ports/model';
import type { Call, CallRecord } from './calls';
import type { Block } from './messages';
import type { RequestSize } from './request-size';

export type Status = 'answered' | 'cut_off' | 'blocked' | 'limit' | 'cancelled' | 'failed';

/** A place where the gate can hold the loop, with all that is needed to go on from there. */
export type Stop =
  | { at: 'model' }
  | { at: 'call'; call: Call }
  /** `call` holds the preview: the very result that an approval adopts. */
  | { at: 'approval'; call: CallRecord }
  | { at: 'result'; call: CallRecord };

/** A request's body as it left, told as a change to the one before it on the branch. */
export interface Request {
  type: 'request';
  /** The body with its list of messages empty. Absent when it is as before. */
  frame?: JsonObject;
  /** How many of the earlier messages begin this one, and those that follow them. */
  kept: number;
  added: Json[];
  /** The limit that was sent, when the agent file did not set it. */
  maxTokens?: number;
  /** Settings of the agent file that this model does not take, named by the first request that left them out. */
  omitted?: Omissible[];
}

export interface Reply {
  type: 'reply';
  content: Block[];
  stopReason: string;
  usage?: Usage;
  ms: number;
  sent?: RequestSize;
  window?: number;
  baseUrl?: string;
  /** With signed reasoning: a digest of the request, which the signature covers. */
  signedOver?: string;
  /** By toolUseId. Such a call's `input` is `{}`. */
  broken?: Record<string, { json: string; error: string }>;
  /** Why the reply was left out of agent.messages. */
  discarded?: string;
  /** No model was called here: the user wrote the reply, or it came with an imported conversation. */
  author?: 'user' | 'import';
  /** Its `author` is the user, who asked for a redo, and its calls are those that they had approved. */
  isRedo?: true;
  /** The MCP client that made this reply's call, whose `author` is `import`. The call itself ran here. */
  client?: string;
}

export interface Ending {
  type: 'ending';
  status: Status;
  message?: string;
  failure?: FailureKind;
  /** The key of the agent file that lifts the limit which ended the turn. */
  setting?: string[];
  /** A model call was under way, and this is the text that had arrived. It is not part of agent.messages. */
  partial?: string;
}

export const stopped: Ending = { type: 'ending', status: 'cancelled', message: t`Stopped.` };

export type EventBody =
  /** The data from here on. A branch that is applied as it goes starts again whenever the user's file has changed. */
  | { type: 'start'; data: StartingImage | null; database?: string; isTest?: true; now?: string }
  | { type: 'setup'; setup: Setup }
  | {
      type: 'question';
      text: string;
      /** The turn before it was stopped or failed, and the model is not to go on with it. */
      withdraws?: true;
      /** Nobody asked it: the turn makes these steps' calls again, and no model replies. */
      redo?: string[];
      /** In a case's run: the time from here on. */
      now?: string;
    }
  | Request
  | Reply
  /** A tool that is not rewound is about to run. If nothing follows, it must not be run again. */
  | { type: 'running'; call: Call }
  | { type: 'result'; call: CallRecord }
  /** A model call failed, and is sent again after the wait. */
  | { type: 'retry'; message: string; attempt: number; of: number; waitMs: number }
  /** The model's window is full: requests begin at this question from now on. */
  | { type: 'trim'; from: string; turns: number }
  /** The model's summary of the turns before this question. Empty when it gave none. */
  | {
      type: 'summary';
      from: string;
      turns: number;
      text: string;
      cut?: true;
      usage?: Usage;
      ms: number;
      baseUrl?: string;
    }
  | { type: 'hold'; stop: Stop; stepping: boolean }
  | Ending
  /** A turn that had ended without an answer goes on. */
  | { type: 'resume' }
  /** Begins a branch that takes `step` again, with these arguments if it is a call that the user changed. */
  | { type: 'rerun'; step: string; input?: Json }
  /**
   * These steps' rows are in the user's file. `fingerprint` is the file's afterwards, if nobody else had changed it.
   * This and the next three belong to the conversation, not to a branch.
   */
  | { type: 'applied'; steps: string[]; rows: number; fingerprint?: string }
  /** These steps are about to be applied. After an attempt that wrote nothing, those that were in doubt before it. */
  | { type: 'applying'; steps: string[] }
  /** The standing approval that was given at this step has ended. */
  | { type: 'withdrawn'; step: string }
  | { type: 'title'; title: string };

export type LogEvent = EventBody & { id: string; parent: string | null; branch: string; at: string };
export type EventOf<Type extends EventBody['type']> = Extract<LogEvent, { type: Type }>;
