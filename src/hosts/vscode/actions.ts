import { UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Command } from '../../conversation/commands';
import { retryOf } from '../../conversation/retry';
import { typedCall } from '../../conversation/typed-call';
import { stateOf } from '../../core/log/fold';
import { callsIn, placesIn } from '../../core/log/turns';
import type { Answer } from '../../core/loop/gate';
import { reportWithPauses } from '../../views/report';
import { saveAgentFile } from './agent-file/agent-document';
import type { AgentHandle } from './agents/agent-handle';
import type { Focus, ShownBranch } from './focus';
import { confirmModelForHistory } from './models/history-consent';
import { chooseIfNotSetUp } from './models/model-picker';
import { prepareModel } from './models/prepare-model';
import { showError } from './ui/show-error';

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

  constructor(private readonly focus: Focus) {}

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
        return progressOn(agent, branch);
      },
      ask: async (text, branch, onBranch) => {
        const from = this.focus.branch;
        await saved;
        const isInFocus = this.focus.agent === agent && (await this.focus.shownBranch())?.branch === branch;
        return this.runOnController(agent, { kind: 'ask', branch, text }, undefined, (begun) => {
          onBranch(begun);
          if (isInFocus) this.focusIfUnmoved(agent, from, begun);
        });
      },
    };
  }

  async retry(): Promise<Started> {
    const { log, branch } = await this.requireBranch();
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
    const { controller } = this.requireAgent();
    const stopped = this.focus.shownBranch().then(async (shown) => {
      if (!onlyIfRunning || controller.live(shown?.branch)) await controller.stop(shown?.branch);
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
    const { agent, turns } = await this.requireBranch();
    const step = callsIn(turns).find((call) => call.event.id === event);
    if (!step) throw new UserError(t`That call has moved on, so its arguments were not changed.`);
    const call = typedCall(step.call.name, json);
    const problem = call.broken
      ? t`The arguments are not valid JSON: ${call.broken.error}.`
      : await agent.controller.inputProblem(call);
    if (problem) throw new UserError(problem);
    return call.input;
  }

  /** A question in step mode holds before its model call, where the user may write the reply and need no model. */
  private async needsModel(
    { isPlaying }: AgentHandle,
    command: Command,
    stepping = this.focus.stepMode,
  ): Promise<boolean> {
    if (command.kind === 'redo') return false;
    if (command.kind !== 'answer') return !isPlaying && (command.kind !== 'ask' || !stepping);
    const { action } = command.answer;
    if (action !== 'continue' && action !== 'step') return false;
    if ((await this.focus.shownBranch())?.stop?.hold.stop.at !== 'model') return action === 'continue' && !isPlaying;
    if (isPlaying) throw new UserError(t`You are playing the model. Write its reply, or choose a model in the chat.`);
    return true;
  }

  /** Resolves once the command is under way, and rejects if it was refused. */
  async start(command: Command, stepping?: boolean): Promise<Started> {
    const [agent, from] = [this.requireAgent(), this.focus.branch];
    // An answer continues the run that is held. Any other command uses the agent file as the editor shows it.
    if (command.kind !== 'answer') await saveAgentFile(agent);
    return this.runOnController(agent, command, stepping, (branch) => this.focusIfUnmoved(agent, from, branch));
  }

  /** What a command that runs the loop resolves to, once the turn has ended or is held: as `spotter show --json`. */
  async report(started: Promise<Started | undefined>): Promise<unknown> {
    const { controller } = this.requireAgent();
    const branch = await (await started)?.finished.catch(() => undefined);
    if (!branch) return undefined;
    return reportWithPauses((await controller.open(branch)).tree, branch);
  }

  /** The user may have gone elsewhere while a database or a server was being opened. */
  private focusIfUnmoved(agent: AgentHandle, from: string | undefined, branch: string): void {
    if (this.focus.agent === agent && this.focus.branch === from) this.focus.move(agent, { branch });
  }

  private async runOnController(
    agent: AgentHandle,
    command: Command,
    stepping: boolean | undefined,
    onBranch: (branch: string) => void,
  ): Promise<Started> {
    const continues = command.kind === 'answer' && ['step', 'continue', 'approve'].includes(command.answer.action);
    if (continues && command.stop === this.editedStop)
      throw new UserError(t`This step has an edit open in the chat. Use it or cancel it first.`);
    if ((await this.needsModel(agent, command, stepping)) && (await agent.checked()).agent) {
      await chooseIfNotSetUp(agent, command.kind === 'ask' ? command.text : undefined);
      if (await this.needsModel(agent, command, stepping)) await prepareModel(agent, agent.choice);
    }
    const model = await confirmModelForHistory(agent, command);
    return new Promise((resolve, reject) => {
      let hasBegun = false;
      const finished = agent.controller.run(command, {
        ...agent.runOptions(),
        model,
        stepping:
          stepping ?? this.focus.takeNewStepMode() ?? (command.kind === 'answer' ? undefined : this.focus.stepMode),
        onBranch: (branch) => {
          hasBegun = true;
          onBranch(branch);
          resolve({ finished });
        },
      });
      finished.then(
        () => resolve({ finished }),
        (error: unknown) => {
          // The file may have been broken a moment ago, before the file watcher has reported it.
          agent.invalidate();
          if (hasBegun) showError(error);
          else reject(error);
        },
      );
    });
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

export interface Started {
  /** Resolves to the branch when its turn has ended or is held. */
  finished: Promise<string>;
}
