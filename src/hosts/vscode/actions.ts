import { UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import type { Command } from '../../conversation/commands';
import { retryOf } from '../../conversation/retry';
import { typedCall } from '../../conversation/typed-call';
import { stateOf } from '../../core/log/fold';
import { callsIn, placesIn } from '../../core/log/turns';
import type { Answer } from '../../core/loop/gate';
import { saveAgentFile } from './agent-file/agent-document';
import type { AgentHandle } from './agents/agent-handle';
import type { Addressee, Progress } from './chat/chat-drafts';
import type { Focus, Shown } from './focus';
import { modelForHistory } from './models/history-consent';
import { readyModelIfAgreed } from './models/model-download';
import { chooseIfNotSetUp } from './models/model-picker';
import { showError } from './ui/show-error';

const doubleClickMs = 500;

/** What the user can do to the branch in focus. The chat, the tree and the keys all come here. */
export class Actions {
  /** The stop whose call has an edit open in the chat, which going on would drop. */
  editedStop: string | undefined;
  private lastClick: { action: Answer['action']; at: number } | undefined;
  private stopping: Promise<unknown> = Promise.resolve();

  constructor(private readonly focus: Focus) {}

  agent(): AgentHandle {
    const { agent } = this.focus;
    if (!agent)
      throw new UserError(t`This workspace has no agent file. Run "Spotter: Create the Gym Example" to make one.`);
    return agent;
  }

  async shown(): Promise<Shown> {
    const shown = await this.focus.shown();
    if (!shown) throw new UserError(t`Nothing has been asked yet. Ask a question in the chat first.`);
    return shown;
  }

  async ask(text: string): Promise<Started> {
    return this.start({ kind: 'ask', branch: (await this.focus.shown())?.branch, text });
  }

  /** For a question whose conversation may no longer be in focus when it is sent. The focus does not follow it then. */
  addressee(agent: AgentHandle): Addressee {
    // As it is asked: by the time that it has waited its turn, the file may be half edited again.
    const saved = saveAgentFile(agent);
    saved.catch(() => undefined);
    return {
      progress: async (branch) => {
        // A question that is asked just after Stop is not behind the turn that was stopped.
        await this.stopping;
        return progressOn(agent, branch);
      },
      ask: async (text, branch, onBranch) => {
        const from = this.focus.branch;
        await saved;
        const isInFocus = this.focus.agent === agent && (await this.focus.shown())?.branch === branch;
        return this.launch(agent, { kind: 'ask', branch, text }, undefined, (begun) => {
          onBranch(begun);
          if (isInFocus) this.follow(agent, from, begun);
        });
      },
    };
  }

  async retry(): Promise<Started> {
    const { log, branch } = await this.shown();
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
    const { controller } = this.agent();
    const stopped = this.focus.shown().then(async (shown) => {
      if (!onlyIfRunning || controller.live(shown?.branch)) await controller.stop(shown?.branch);
    });
    this.stopping = stopped.catch(() => undefined);
    await stopped;
  }

  /** Moves the selection through the branch. Past its last step is its end. */
  async walk(by: 1 | -1): Promise<void> {
    const { agent, branch, turns } = await this.shown();
    const keys = placesIn(turns).map((place) => place.key);
    const at = keys.indexOf(this.focus.key ?? '');
    const key = keys[Math.max((at < 0 ? keys.length : at) + by, 0)];
    this.focus.move(agent, { branch, key, walking: true });
  }

  /** The user's arguments for the call of a stop or a step, checked as the model's would be. */
  async validInput(event: string, json: string): Promise<Json> {
    const { agent, turns } = await this.shown();
    const story = callsIn(turns).find((call) => call.event.id === event);
    if (!story) throw new UserError(t`That call has moved on, so its arguments were not changed.`);
    const call = typedCall(story.call.name, json);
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
    if ((await this.focus.shown())?.stop?.hold.stop.at !== 'model') return action === 'continue' && !isPlaying;
    if (isPlaying) throw new UserError(t`You are playing the model. Write its reply, or choose a model in the chat.`);
    return true;
  }

  /** Resolves once the command is under way, and rejects if it was refused. */
  async start(command: Command, stepping?: boolean): Promise<Started> {
    const [agent, from] = [this.agent(), this.focus.branch];
    // An answer is about the stop as it is shown. All else begins from the file as it is seen.
    if (command.kind !== 'answer') await saveAgentFile(agent);
    return this.launch(agent, command, stepping, (branch) => this.follow(agent, from, branch));
  }

  /** The user may have gone elsewhere while a database or a server was being opened. */
  private follow(agent: AgentHandle, from: string | undefined, branch: string): void {
    if (this.focus.agent === agent && this.focus.branch === from) this.focus.move(agent, { branch });
  }

  private async launch(
    agent: AgentHandle,
    command: Command,
    stepping: boolean | undefined,
    onBranch: (branch: string) => void,
  ): Promise<Started> {
    const goesOn = command.kind === 'answer' && ['step', 'continue', 'approve'].includes(command.answer.action);
    if (goesOn && command.stop === this.editedStop)
      throw new UserError(t`This step has an edit open in the chat. Use it or cancel it first.`);
    if ((await this.needsModel(agent, command, stepping)) && (await agent.checked()).agent) {
      await chooseIfNotSetUp(agent, command.kind === 'ask' ? command.text : undefined);
      if (await this.needsModel(agent, command, stepping)) await readyModelIfAgreed(agent, agent.choice);
    }
    const model = await modelForHistory(agent, command);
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
          // The file may have been broken a moment ago, with the news of it still on its way.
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
