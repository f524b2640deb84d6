import type { Live } from '../../conversation/commands';
import type { Answer } from '../../core/loop/gate';
import type { ModelChoice } from '../../core/ports/model';
import type { ResultView } from '../../views/call-details';
import type { ChatTurn } from '../../views/chat/chat';
import type { DataAge } from '../../views/data/data-age';
import type { Caller, RunConversation } from '../../views/program-run';
import type { Staleness } from '../../views/staleness';
import type { Tone } from '../../views/tone';

export type { PlayableTool } from '../../conversation/play';
export type { CellView, ChangesView, GridView } from '../../data/display/row-changes';
export type { ValueView } from '../../data/display/values';
export type { ChatItem, ChatNote, ChatReply } from '../../views/chat/chat';
export type { ChatCall, StopView } from '../../views/chat/chat-call';
export type { FactsView, MarkView } from '../../views/chat/chat-provenance';
export type { ContextView } from '../../views/spending';
export type { Variants } from '../../views/variants';
export type { ChatTurn, Live, ResultView };

export type PageName = 'chat' | 'database' | 'try' | 'apply' | 'compare' | 'resample' | 'saveCase' | 'lesson';

/** A page's request. The host answers each with the same ticket, and an error if it was refused. */
export interface PageMessage<Request> {
  ticket: number;
  request: Request | { type: 'ready' };
}

export type HostMessage<Update> = { ticket: number; error?: string } | { update: Update };

export interface ModelAlternative {
  label: string;
  detail: string;
  icon: string;
  choice: ModelChoice | 'play';
}

export interface Refusal {
  text: string;
  tone: Tone;
}

/** A question that was not sent after all, for the page to put back in its box. */
export interface ReturnedQuestion {
  id: string;
  text: string;
  why?: Refusal;
}

/** What has been typed for a conversation, and not asked yet. */
export interface DraftView {
  id: string;
  text: string;
  waiting: { id: string; text: string }[];
  returned: ReturnedQuestion[];
}

/** What the chat shows of an agent that is the user's own program. */
export interface ProgramState {
  command: string;
  /** Its command has a place for the question, so it cannot start without one. */
  needsQuestion: boolean;
  /** It runs or is held, on whichever branch. */
  isAlive: boolean;
  hasTerminal: boolean;
  /** It has called no model yet, is on its way to the step of a rerun, or has had its answer and not ended. */
  phase?: 'starting' | 'replaying' | 'waiting';
  /** A question goes to its standard input, and does not start it again. */
  takesLine: boolean;
  /** Where it is, when that is not the shown branch. */
  elsewhere?: { branch?: string; isHeld: boolean };
  /** The branch is at a stop, and the program that was held there is gone. */
  isLost?: boolean;
  exit?: string;
  /** Its last start left no conversation. */
  failure?: { text: string; output: string; notices: { title: string; text: string }[] };
  /** Those of the shown branch's run, when it has several. */
  conversations: RunConversation[];
  caller?: Caller;
}

export interface ChatState {
  agent: string;
  branch?: string;
  draft: DraftView;
  /** The draft that the page showed until now, as it was when the user went to another conversation. */
  left?: { id: string; text: string };
  /** A digest of all that a refusal can depend on. The page clears its refusal when this changes. */
  situation: string;
  /** A string stands for the turn with that key, as it was last sent. */
  turns: (ChatTurn | string)[];
  /** Present while the loop runs. */
  live?: Live;
  selected?: string;
  /** Present while the user walks the branch. */
  walk?: { position: number; length: number };
  model?: { label: string; kind: 'real' | 'scripted' | 'played'; replaces?: string };
  /** The model cannot be used, and these can. */
  alternatives?: { title?: string; lead: string; why?: string; options: ModelAlternative[] };
  problems: { text: string; line: number }[];
  /** It is the database's server that has the problem, and not the file. */
  isServerFault?: boolean;
  notices: string[];
  stale?: Staleness;
  questions: string[];
  /** The script had no replies for the last question, so the script's own questions are shown. */
  isUnscripted?: boolean;
  stepMode: boolean;
  /** Tokens and cost, once the model has been called. `conversation` is given when there are other branches. */
  spending?: { branch: string; conversation?: string; note: string };
  /** How many changes are not in the database file yet. */
  unapplied?: string;
  /** The tools that run unasked in this conversation, each with the step that approved it. */
  trusted: { tool: string; step: string }[];
  /** The database file has changed since the conversation began. */
  databaseChanged?: string;
  dataAge?: DataAge;
  /** Another branch of this conversation, on which the loop is running. */
  runningBranch?: string;
  /** What the last turn offers when nothing is running or held. */
  next?: 'retry' | 'continue';
  program?: ProgramState;
}

export type WholeChatState = Omit<ChatState, 'turns'> & { turns: ChatTurn[] };

export type ChatUpdate =
  | { type: 'state'; state: ChatState }
  | { type: 'live'; live: Live }
  | { type: 'reveal'; key: string; edit?: boolean }
  | { type: 'focus' };

export type ChatRequest =
  /** `includes` are the returned questions that the text now holds. */
  | { type: 'draft'; draft: string; text: string; includes?: string[] }
  /** For the draft and the branch that the page shows, wherever the other views have gone meanwhile. */
  | { type: 'ask' | 'suggest'; draft: string; branch?: string; text: string }
  | { type: 'takeBack' | 'sendNow'; draft: string; question: string }
  /** Stops a running turn. A turn that has been held meanwhile is left alone. */
  | { type: 'interrupt' }
  | { type: 'newCopy' }
  | { type: 'stop' | 'retry' | 'toggleStepMode' | 'checkModel' | 'apply' | 'newConversation' | 'showTerminal' }
  | { type: 'answer'; stop: string; answer: Exclude<Answer, { action: 'editInput' }> }
  | { type: 'editInput'; stop: string; json: string }
  | { type: 'rerun'; step: string; question?: string; json?: string }
  | { type: 'select'; key?: string; keep?: string }
  | { type: 'showTurn' | 'showAllChanges'; key: string }
  | { type: 'withdrawApproval'; step: string }
  /** Whether the call that is held at this stop has an edit open. */
  | { type: 'editing'; stop: string; isOpen: boolean }
  | { type: 'walk'; by: 1 | -1 }
  | { type: 'showBranch'; branch?: string; key?: string }
  /** `again` repeats the start that failed. */
  | { type: 'runProgram'; how: 'run' | 'debug' | 'again' }
  | { type: 'chooseModel'; choice?: ModelChoice | 'play' }
  | { type: 'openAgentFile'; line?: number; setting?: string[] }
  | { type: 'openRequest'; key: string }
  /** Refused with the reason for which the loop would refuse this call. Nothing runs. */
  | { type: 'checkCall'; name: string; json: string }
  | { type: 'saveAsTest'; turn: string }
  | { type: 'resample'; reply: string }
  | { type: 'compare'; shown: string; other: string }
  | { type: 'copy'; text: string };
