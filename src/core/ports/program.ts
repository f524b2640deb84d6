import type { JsonObject } from '../../base/json';
import type { DataState } from '../log/data-state';
import type { ToolResult } from '../log/messages';
import type { Exit, Notice } from '../log/program-events';
import type { Changes } from '../log/rows';
import type { ServerSource } from './database-source';
import type { Delta, ModelOutcome, ModelRequest, RawReply } from './model';
import type { Effects } from './tool-host';

/** The `program` entry of an agent file. It can hold secrets, so it is never logged. */
export interface Program {
  /** An argument that holds `{question}` gets the question in its place. */
  command: string[];
  /** The agent file's folder, in which it runs. */
  folder: string;
  env?: Record<string, string>;
  effects: Effects;
}

export const questionField = '{question}';

export function needsQuestion(command: string[]): boolean {
  return command.some((word) => word.includes(questionField));
}

export type ProgramTerminal =
  /** Spotter's own. With `--json`, the program's output goes to standard error. */
  | { kind: 'inherited'; output: 'stdout' | 'stderr' }
  /** Without `input`, nobody can type. */
  | { kind: 'piped'; write(text: string): void; input?: NodeJS.ReadableStream };

/** What a program asks its model. Its messages are the program's own, so none of `buildRequest`'s guarantees hold. */
export interface ProgramRequest extends ModelRequest {
  /** The JSON Schema that the reply's text must meet. */
  outputSchema?: JsonObject;
}

/** A result that the model gets in place of the program's, wherever a result has this id and this text. */
export interface ResultSwap {
  toolUseId: string;
  text: string;
  /** For one that was sent as the user's words, which have no id: a text of the message before them. */
  after?: string;
  result: ToolResult;
}

export interface PassOptions {
  /** The program gets the reply as it arrives, up to its last events. Otherwise it gets nothing yet. */
  streams: boolean;
  /** No call streams before this resolves, since some frameworks run a call as soon as they have it. */
  callsWaitFor?: Promise<unknown>;
  onDelta(delta: Delta): void;
}

/** One request of a program to its model, which waits at the relay until `release` or `answer`. */
export interface ModelCall {
  /** With the swaps made, and with what the service stored for the program written out. */
  readonly request: ProgramRequest;
  /** As it leaves, without any credential. */
  readonly body: JsonObject;
  /** Aborted when the program hangs up. */
  readonly signal: AbortSignal;
  swapResults(swaps: readonly ResultSwap[]): void;
  /** Keeps the program's SDK from timing out, until the call is answered. */
  keepWaiting(): void;
  /** Sends it to the service that the program meant. Never rejects. It is cancelled when the program hangs up. */
  passOn(options: PassOptions): Promise<ModelOutcome | { refusal: string }>;
  /** Gives the program the rest of what the service sent, a reply or an error, byte for byte. */
  release(): void;
  /** Gives the program this reply, in its own wire format. None of the service's may have been streamed. */
  answer(reply: RawReply): void;
}

export interface ProgramStart {
  program: Program;
  terminal: ProgramTerminal;
  /** For `{question}`, or else its whole standard input, a line each. Without them it reads the terminal. */
  questions?: string[];
  /** False when Spotter answers every call. The program then needs no key. */
  passesOn: boolean;
  /** Its other requests to a model's service, as for embeddings, are refused too. */
  isOffline?: boolean;
  /** The user's database, if it is on a server, and the data that the program's clone of it starts with. */
  server?: { source: ServerSource; data: DataState };
  /** The user's database file. With neither, the first SQLite file that the program opens under its folder. */
  database?: string;
  /** The data that the program's copy of that file starts with. Called at most once, before the program can read it. */
  dataFor(path: string): Promise<DataState>;
  /** In a case's run: the time that the program sees. */
  now?: string;
  onCall(call: ModelCall): void;
}

export interface RunningProgram {
  /** Resolves once it and its descendants are gone. Never rejects. */
  readonly ended: Promise<Exit>;
  /** Whether a person can type to it. */
  readonly isInteractive: boolean;
  /** What has been committed to its copy since that held this state. Undefined while it has no copy. */
  changes(since: DataState): Promise<Changes | undefined>;
  /** Puts its copy in this state, under its open connections. A copy that is locked is a UserError. */
  restore(state: DataState): Promise<void>;
  /** What the user must know of its data, each once. After it has ended, also whether it wrote the user's file. */
  takeNotices(): Promise<Notice[]>;
  /** The lines of standard input that it is known to have read: by Node's readline, or Python's `input` or `sys.stdin.read`. */
  linesRead(): string[];
  /** Ends it and its descendants. */
  end(): Promise<void>;
  /** Closes the relay and deletes the copy. */
  dispose(): Promise<void>;
}

export interface Programs {
  /** A command that cannot be started is a UserError. */
  start(start: ProgramStart): Promise<RunningProgram>;
}
