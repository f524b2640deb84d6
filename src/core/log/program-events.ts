import * as v from 'valibot';
import { Changes } from './rows';
import { flag, optionalNumber, optionalText, texts } from './schema-parts';

/** How a program ended: by itself with a status, or by a signal. */
export const Exit = v.object({ status: optionalNumber, signal: optionalText });
export type Exit = v.InferOutput<typeof Exit>;

/** What the user must know of a run, such as where its data is not the branch's. Paths are from its folder. */
export const Notice = v.variant('code', [
  /** Another SQLite file under its folder, which it got a throwaway copy of. */
  v.object({ code: v.literal('other_database'), path: v.string() }),
  /** A database that it reached itself: a file elsewhere, or a server, named without any credential. */
  v.object({ code: v.literal('not_redirected'), name: v.string() }),
  /** The user's own file changed while it ran. */
  v.object({ code: v.literal('wrote_file'), path: v.string() }),
  /** It called its model with a write uncommitted, whose rows show at a later step. */
  v.object({ code: v.literal('open_transaction') }),
  /** No start-up hook ran in it, so its connections were not redirected. */
  v.object({ code: v.literal('no_hooks') }),
  /** A request was signed again with a temporary key of this profile's, and not with the program's own. */
  v.object({ code: v.literal('other_aws_key'), profile: v.string() }),
  /** No request held the question that it was given. */
  v.object({ code: v.literal('question_unused') }),
]);
export type Notice = v.InferOutput<typeof Notice>;

export const programEvents = [
  /**
   * The program starts. Its run is every event from here to the next launch, on a branch for each of its conversations.
   * A rerun was first given what the run of `step` recorded before the event `until`.
   */
  v.object({
    type: v.literal('launch'),
    /** Present when it is not the agent file's. It is sealed, since an argument can be a secret. */
    command: optionalText,
    questions: v.optional(texts),
    replays: v.optional(v.object({ step: v.string(), until: v.string() })),
  }),
  /** The stop before it was answered. The calls then run in the program, and their results can be long in coming. */
  v.object({ type: v.literal('released') }),
  /** Rows that changed outside this conversation's tool calls. With `isKnown`, other conversations have them all. */
  v.object({ type: v.literal('changes'), changes: Changes, isKnown: flag }),
  v.object({ type: v.literal('notice'), notice: Notice }),
  /** `typed` has the lines that it read, if it was given no questions. */
  v.object({ type: v.literal('exit'), ...Exit.entries, typed: v.optional(texts) }),
] as const;
