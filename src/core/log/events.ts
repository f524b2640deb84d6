import * as v from 'valibot';
import { own } from '../../base/json';
import { omissible, Usage } from '../ports/model';
import { BrokenInput, Call, CallRecord } from './calls';
import { StartingSnapshot } from './data-state';
import { Discard, Ending } from './endings';
import { Attachment, ReplyBlock, toolUsesOf } from './messages';
import { programEvents } from './program-events';
import { RequestSize } from './request-size';
import { flag, json, jsonObject, optionalNumber, optionalText, texts } from './schema-parts';
import { Setup } from './setup';

/** A place where the gate can hold the loop, with all that is needed to go on from there. */
export const Stop = v.variant('at', [
  v.object({ at: v.literal('model') }),
  /** A program runs the call itself, so it can be changed but not refused. */
  v.object({ at: v.literal('call'), call: Call, inProgram: flag }),
  /** `call` holds the preview, which becomes the result if the call is approved. */
  v.object({ at: v.literal('approval'), call: CallRecord }),
  v.object({ at: v.literal('result'), call: CallRecord }),
]);
export type Stop = v.InferOutput<typeof Stop>;

/** The data from here on. A branch with `apply: auto` gets a new one when the user's file has changed. */
const Start = v.object({
  type: v.literal('start'),
  data: v.nullable(StartingSnapshot),
  database: optionalText,
  isTest: flag,
  now: optionalText,
});

const Question = v.object({
  type: v.literal('question'),
  text: v.string(),
  attached: v.optional(v.array(Attachment)),
  /** The turn before it was stopped or failed, and the model is not to go on with it. */
  withdraws: flag,
  /** Marks a redo: the turn makes these steps' calls again, and no model replies. */
  redo: v.optional(texts),
  /** In a case's run: the time from here on. */
  now: optionalText,
});

/** A request's body as it was sent, stored as a change to the previous request on the branch. */
export const Request = v.object({
  type: v.literal('request'),
  /** The body with its list of messages empty. Absent when it is as before. */
  frame: v.optional(jsonObject),
  /**
   * The messages are the first `kept` of the previous request's, followed by `added`. There, a pair `[from, to]` stands
   * for that slice of the previous request's.
   */
  kept: v.number(),
  added: v.array(json),
  /** The limit that was sent, when the agent file did not set it. */
  maxTokens: optionalNumber,
  /** Settings of the agent file that this model does not take, named by the first request that left them out. */
  omitted: v.optional(v.array(v.picklist(omissible))),
});
export type Request = v.InferOutput<typeof Request>;

export const Reply = v.object({
  type: v.literal('reply'),
  content: v.array(ReplyBlock),
  stopReason: v.string(),
  usage: v.optional(Usage),
  ms: v.number(),
  sent: v.optional(RequestSize),
  window: optionalNumber,
  baseUrl: optionalText,
  /** With signed reasoning: a digest of the request, which the signature covers. */
  signedOver: optionalText,
  /** By toolUseId. Such a call's `input` is `{}`. */
  broken: v.optional(v.record(v.string(), BrokenInput)),
  /** For a program: each call's arguments as they were written, where `input` cannot give them back. */
  written: v.optional(v.array(v.string())),
  discarded: v.optional(Discard),
  /** No model was called here: the user wrote the reply, or it came with an import or a program's own history. */
  author: v.optional(v.picklist(['user', 'import', 'program'])),
  /** The reply of a redo. Its `author` is the user, and its calls are those that the user had approved. */
  isRedo: flag,
  /** The MCP client that made this reply's call, whose `author` is `import`. The call itself ran here. */
  client: optionalText,
});
export type Reply = v.InferOutput<typeof Reply>;

/** The model's summary of the turns before the question `from`. Its text is empty when the model gave none. */
const Summary = v.object({
  type: v.literal('summary'),
  from: v.string(),
  turns: v.number(),
  text: v.string(),
  cut: flag,
  usage: v.optional(Usage),
  ms: v.number(),
  baseUrl: optionalText,
});

const branchEvents = [
  Start,
  v.object({ type: v.literal('setup'), setup: Setup }),
  Question,
  Request,
  Reply,
  /** A tool that is not rewound is about to run. If nothing follows, it must not be run again. */
  v.object({ type: v.literal('running'), call: Call }),
  v.object({ type: v.literal('result'), call: CallRecord }),
  /** A model call failed as its provider reports, and is sent again after the wait. */
  v.object({ type: v.literal('retry'), message: v.string(), attempt: v.number(), of: v.number(), waitMs: v.number() }),
  /** The model's window is full: requests begin at this question from now on. */
  v.object({ type: v.literal('trim'), from: v.string(), turns: v.number() }),
  Summary,
  v.object({ type: v.literal('hold'), stop: Stop, stepping: v.boolean() }),
  Ending,
  /** A turn that had ended without an answer goes on. */
  v.object({ type: v.literal('resume') }),
  /** Begins a branch that takes `step` again, with these arguments if it is a call that the user changed. */
  v.object({ type: v.literal('rerun'), step: v.string(), input: v.optional(json), toolUseId: optionalText }),
  ...programEvents,
] as const;

/** These belong to the whole conversation, and to no branch. */
const conversationEvents = [
  /** These steps are about to be applied. If nothing is written, another such event restores the previous list. */
  v.object({ type: v.literal('applying'), steps: texts }),
  /** These steps are applied. `fingerprint` is the user's file's afterwards, if nobody else had changed that file. */
  v.object({ type: v.literal('applied'), steps: texts, rows: v.number(), fingerprint: optionalText }),
  /** The standing approval that was given at this step has ended. */
  v.object({ type: v.literal('withdrawn'), step: v.string() }),
  v.object({ type: v.literal('title'), title: v.string() }),
] as const;

const EventBody = v.variant('type', [...branchEvents, ...conversationEvents]);
export type EventBody = v.InferOutput<typeof EventBody>;

const Position = v.object({ id: v.string(), parent: v.nullable(v.string()), branch: v.string(), at: v.string() });

export type LogEvent = EventBody & v.InferOutput<typeof Position>;
export type EventOf<Type extends EventBody['type']> = Extract<LogEvent, { type: Type }>;

export function isEvent(value: unknown): value is LogEvent {
  return v.is(Position, value) && v.is(EventBody, value);
}

export function isOnBranch({ type }: EventBody): boolean {
  return !conversationEvents.some(({ entries }) => entries.type.literal === type);
}

export function callsOf(reply: Reply): Call[] {
  return toolUsesOf(reply.content).map((use) => {
    const broken = own(reply.broken ?? {}, use.toolUseId);
    return broken ? { ...use, broken } : use;
  });
}
