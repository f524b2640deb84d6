import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Command, RunOptions } from '../../conversation/commands';
import { conversationOf } from '../../core/log/event-tree';
import type { Program } from '../../core/ports/program';
import type { AgentHandle } from './agents/agent-handle';
import type { Focus } from './focus';
import { confirmModelForHistory } from './models/history-consent';
import { chooseIfNotSetUp } from './models/model-picker';
import { prepareModel } from './models/prepare-model';
import { mayRepeat, saveFilesAround } from './program/prepare-run';
import { showError } from './ui/show-error';

/** A program that has just been started has no branch yet. */
export type OnBranch = (branch: string | undefined) => void;

export interface Started {
  /** Resolves to the branch when its turn has ended or is held, and to no branch if the user declined it. */
  finished: Promise<string>;
}

/** Hands a command to an agent's controller, after asking the user for what it needs: a model, or consent. */
export class CommandSender {
  constructor(private readonly focus: Focus) {}

  /** Resolves once the command is under way, and rejects if it was refused. */
  async send(
    agent: AgentHandle,
    command: Command,
    stepping: boolean | undefined,
    onBranch: OnBranch,
  ): Promise<Started> {
    const program = (await agent.hasProgram()) ? (await agent.controller.agent()).program : undefined;
    if (program && command.kind !== 'answer') return this.startProgram(agent, program, command, stepping, onBranch);
    if ((await this.needsModel(agent, command, stepping)) && !program && (await agent.checked()).agent) {
      await chooseIfNotSetUp(agent, command.kind === 'ask' ? command.text : undefined);
      if (await this.needsModel(agent, command, stepping)) await prepareModel(agent, agent.choice);
    }
    // A program that is held has its model already.
    const model = program ? undefined : await confirmModelForHistory(agent, command);
    const options = { ...this.optionsFor(agent, command, stepping), model };
    return this.untilBegun(agent, onBranch, async (tell) => ({
      finished: agent.controller.run(command, { ...options, onBranch: tell }),
    }));
  }

  /** A question starts the program afresh, in a new conversation. Any other command replays a run of it. */
  private async startProgram(
    agent: AgentHandle,
    program: Program,
    given: Command,
    stepping: boolean | undefined,
    onBranch: OnBranch,
  ): Promise<Started> {
    const command: Command = given.kind === 'ask' ? { kind: 'launch', questions: [given.text] } : given;
    await saveFilesAround(agent.uri);
    if (command.kind !== 'launch' && !(await mayRepeat(agent, program))) return { finished: Promise.resolve('') };
    if (!agent.isPlaying) await chooseIfNotSetUp(agent);
    if (!agent.isPlaying) await prepareModel(agent, agent.choice);
    // No call reaches the script, since each is held for the user. Naming it spares the program its need of a key.
    const model = agent.isPlaying ? ({ provider: 'script' } as const) : await confirmModelForHistory(agent, command);
    const options = { ...this.optionsFor(agent, command, stepping), model, confirmRepeat: async () => true };
    const how = { choice: agent.choice, isDebugged: agent.debugOptions !== undefined };
    const send = (tell: OnBranch): Promise<Started> =>
      agent.program.start(program, command, { ...options, onBranch: tell }, how);
    if (command.kind !== 'launch') return this.untilBegun(agent, onBranch, send);
    // Its first model call may never come, so that is not waited for. The chat shows a start that has failed.
    const started = await send(onBranch);
    onBranch(undefined);
    started.finished.then(
      (branch) => this.showHeld(agent, branch),
      () => undefined,
    );
    return started;
  }

  private optionsFor(agent: AgentHandle, { kind }: Command, stepping: boolean | undefined): RunOptions {
    return {
      ...agent.runOptions(),
      stepping: stepping ?? this.focus.takeNewStepMode() ?? (kind === 'answer' ? undefined : this.focus.stepMode),
    };
  }

  /** Resolves once the command has a branch. An error before that rejects, and a later one is shown. */
  private async untilBegun(
    agent: AgentHandle,
    onBranch: OnBranch,
    send: (onBranch: OnBranch) => Promise<Started>,
  ): Promise<Started> {
    let hasBegun = false;
    let noteBegun = (): void => undefined;
    const begun = new Promise<void>((resolve) => (noteBegun = resolve));
    const started = await send((branch) => {
      hasBegun = true;
      onBranch(branch);
      noteBegun();
    });
    const finished = started.finished.then(
      (branch) => this.showHeld(agent, branch),
      (error: unknown) => {
        // The file may have been broken a moment ago, before the file watcher has reported it.
        agent.invalidate();
        if (!hasBegun) throw error;
        showError(error);
      },
    );
    await Promise.race([begun, finished]);
    return started;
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

  /** A program can be held in another of its conversations than the one that the user is reading. */
  private showHeld(agent: AgentHandle, branch: string): void {
    const isBeside = this.focus.branch !== branch && conversationOf(this.focus.branch ?? '') === conversationOf(branch);
    if (this.focus.agent === agent && isBeside && agent.controller.runningProgram()?.isHeld)
      this.focus.move(agent, { branch });
  }
}
