import { UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Command } from '../../conversation/commands';
import { setupAfter } from '../../conversation/given-context';
import { retryOf } from '../../conversation/retry';
import { typedCall } from '../../conversation/typed-call';
import { conversationOf } from '../../core/log/event-tree';
import { stateOf } from '../../core/log/fold';
import { callsIn, placesIn } from '../../core/log/turns';
import type { Answer } from '../../core/loop/gate';
import { reportWithPauses } from '../../views/report';
import { saveAgentFile } from './agent-file/agent-document';
import type { AgentHandle } from './agents/agent-handle';
import { CommandSender, type OnBranch, type Started } from './command-sender';
import type { Focus, ShownBranch } from './focus';
import { isLost, takesLine } from './program/program-phase';

const doubleClickMs = 500;

/** Where a branch's last turn stands. It is busy while it runs or is held. */
export type Progress = 'busy' | 'answered' | 'unanswered';

/** Sends the chat's questions to one agent. An undefined branch stands for a conversation that has not begun. */
export interface QuestionSender {
  progress(branch: string | undefined): Promise<Progress>;
  /** Resolves once the turn has begun, and rejects if it was refused. */
  ask(text: string, branch: string | undefined, onBranch: (branch: string) => void): Promise<unknown>;
}

/** What the user can do to the branch in focus. The chat, the tree and the keys all come here. */
export class Actions {
  /** The stop whose call has an edit open in the chat, which continuing would discard. */
  editedStop: string | undefined;
  private lastClick: { action: Answer['action']; at: number } | undefined;
  private stopping: Promise<unknown> = Promise.resolve();

  private readonly sender: CommandSender;

  constructor(private readonly focus: Focus) {
    this.sender = new CommandSender(focus);
  }

  requireAgent(): AgentHandle {
    const { agent } = this.focus;
    if (!agent)
      throw new UserError(t`This workspace has no agent file. Run "Spotter: Create the Gym Example" to make one.`);
    return agent;
  }

  async requireBranch(): Promise<ShownBranch> {
    const shown = await this.focus.shownBranch();
    if (!shown) throw new UserError(t`Nothing has been asked yet. Ask a question in the chat first.`);
    return shown;
  }

  /** For commands. The chat's questions come through `questionSender`. */
  async ask(text: string): Promise<Started> {
    return this.start({ kind: 'ask', branch: (await this.focus.shownBranch())?.branch, text });
  }

  /** For a question whose conversation may no longer be in focus when it is sent. The focus does not follow it then. */
  questionSender(agent: AgentHandle): QuestionSender {
    // Saved now, not when the question leaves the queue: by then the user may be in the middle of another edit.
    const saved = saveAgentFile(agent);
    saved.catch(() => undefined);
    return {
      progress: async (branch) => {
        // A question asked just after Stop must not be queued behind the turn that is being stopped.
        await this.stopping;
        if (!(await agent.hasProgram())) return progressOn(agent, branch);
        return agent.program.current && !(await this.takesLine(agent)) ? 'busy' : 'answered';
      },
      ask: async (text, branch, onBranch) => {
        const from = this.focus.branch;
        await saved;
        if (await this.takesLine(agent)) return agent.program.terminal.typeLine(text);
        const isInFocus = this.focus.agent === agent && (await this.focus.shownBranch())?.branch === branch;
        const follow = this.follower(agent, from);
        return this.sender.send(agent, { kind: 'ask', branch, text }, undefined, (begun) => {
          // A question to a program begins a new conversation, and the draft stays with the one it was typed in.
          if (begun && (!branch || conversationOf(begun) === conversationOf(branch))) onBranch(begun);
          if (isInFocus) follow(begun);
        });
      },
    };
  }

  async retry(): Promise<Started> {
    const shown = await this.requireBranch();
    const { agent, log, branch } = shown;
    if (isLost(shown)) await agent.program.stop().then(() => agent.controller.stop(branch));
    return this.start(retryOf(log.tree, branch));
  }

  async rerun(step: string, edits: { question?: string; json?: string } = {}): Promise<Started> {
    const input = edits.json === undefined ? undefined : await this.validInput(step, edits.json);
    return this.start({ kind: 'rerun', step, question: edits.question, input });
  }

  answer(stop: string, answer: Answer): Promise<Started> {
    return this.start({ kind: 'answer', stop, answer });
  }

  /** The next call's button appears where this one was, so a double click must not decide on both. */
  async answerByClick(stop: string, answer: Answer): Promise<Started | undefined> {
    const previous = this.lastClick;
    this.lastClick = { action: answer.action, at: Date.now() };
    const isDecision = answer.action === 'approve' || answer.action === 'deny';
    const isRepeat = previous?.action === answer.action && this.lastClick.at - previous.at < doubleClickMs;
    return isDecision && isRepeat ? undefined : this.answer(stop, answer);
  }

  async editInput(stop: string, json: string): Promise<Started> {
    return this.answer(stop, { action: 'editInput', input: await this.validInput(stop, json) });
  }

  async stop({ onlyIfRunning = false } = {}): Promise<void> {
    const { controller, program } = this.requireAgent();
    const stopped = this.focus.shownBranch().then(async (shown) => {
      if (onlyIfRunning && !controller.live(shown?.branch)) return;
      await program.stop();
      await controller.stop(shown?.branch);
    });
    this.stopping = stopped.catch(() => undefined);
    await stopped;
  }

  /** Moves the selection through the branch. Past its last step is its end. */
  async walk(by: 1 | -1): Promise<void> {
    const { agent, branch, turns } = await this.requireBranch();
    const keys = placesIn(turns).map((place) => place.key);
    const at = keys.indexOf(this.focus.key ?? '');
    const key = keys[Math.max((at < 0 ? keys.length : at) + by, 0)];
    this.focus.move(agent, { branch, key, walking: true });
  }

  /** The user's arguments for the call of a stop or a step, checked as the model's would be. */
  async validInput(event: string, json: string): Promise<Json> {
    const { agent, turns, log } = await this.requireBranch();
    const step = callsIn(turns).find((call) => call.event.id === event);
    if (!step) throw new UserError(t`That call has moved on, so its arguments were not changed.`);
    const call = typedCall(step.call.name, json);
    const problem = call.broken
      ? t`The arguments are not valid JSON: ${call.broken.error}.`
      : await agent.controller.inputProblem(call, setupAfter(log.tree.pathTo(step.event)));
    if (problem) throw new UserError(problem);
    return call.input;
  }

  /** Resolves once the command is under way, and rejects if it was refused. */
  async start(command: Command, stepping?: boolean): Promise<Started> {
    const [agent, from] = [this.requireAgent(), this.focus.branch];
    // An answer continues the run that is held. Any other command uses the agent file as the editor shows it.
    if (command.kind !== 'answer') await saveAgentFile(agent);
    const continues = command.kind === 'answer' && ['step', 'continue', 'approve'].includes(command.answer.action);
    if (continues && command.stop === this.editedStop)
      throw new UserError(t`This step has an edit open in the chat. Use it or cancel it first.`);
    return this.sender.send(agent, command, stepping, this.follower(agent, from));
  }

  /** What a command that runs the loop resolves to, once the turn has ended or is held: as `spotter show --json`. */
  async report(started: Promise<Started | undefined>): Promise<unknown> {
    const { controller } = this.requireAgent();
    const branch = await (await started)?.finished.catch(() => undefined);
    if (!branch) return undefined;
    return reportWithPauses((await controller.open(branch)).tree, branch);
  }

  /** Moves the focus with a command, unless the user has gone elsewhere, as while a database was being opened. */
  private follower(agent: AgentHandle, from: string | undefined): OnBranch {
    let last = from;
    return (branch) => {
      if (this.focus.agent !== agent || this.focus.branch !== last) return;
      last = branch;
      this.focus.move(agent, { branch });
    };
  }

  private async takesLine(agent: AgentHandle): Promise<boolean> {
    return this.focus.agent === agent && takesLine(agent, await this.focus.shownBranch());
  }
}

async function progressOn({ controller }: AgentHandle, branch: string | undefined): Promise<Progress> {
  if (!branch) return 'answered';
  const log = await controller.open(branch).catch(() => undefined);
  if (!log) return 'unanswered';
  const { held, turn } = stateOf(log.tree, branch);
  if (held || controller.runningIn(log.tree.id)) return 'busy';
  return turn?.ending?.status === 'answered' ? 'answered' : 'unanswered';
}
