import pLimit from 'p-limit';
import type { Command, RunOptions } from '../../../conversation/commands';
import type { Controller } from '../../../conversation/controller';
import { NothingRecorded } from '../../../conversation/drivers/program/errors';
import { conversationOf } from '../../../core/log/event-tree';
import type { Exit } from '../../../core/log/program-events';
import type { ModelChoice } from '../../../core/ports/model';
import type { Program } from '../../../core/ports/program';
import { withLoggedResult } from '../../../features/debug/held-result';
import { endedText } from '../../../views/program-words';
import { AgentTerminal } from './agent-terminal';

type Launch = Extract<Command, { kind: 'launch' }>;

/** A start that left no conversation. */
export interface FailedStart {
  error: unknown;
  /** The end of what the program printed. */
  output: string;
  launch: Launch;
  wasDebugged: boolean;
}

const keptOutput = 4000;

export function commandLine({ command }: Program): string {
  return command.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(' ');
}

/** Runs one agent's program on its terminal. There is one run at a time, so a new one ends the one before it. */
export class ProgramRunner {
  readonly terminal: AgentTerminal;
  failure: FailedStart | undefined;
  /** The run that is under way or held, and the user's choice of model when it was started. */
  current: { choice: ModelChoice | undefined } | undefined;
  private over: Promise<unknown> = Promise.resolve();
  private exit: Exit | undefined;
  private readonly oneAtATime = pLimit(1);

  constructor(
    name: string,
    private readonly controller: Controller,
    private readonly onChange: () => void,
  ) {
    this.terminal = new AgentTerminal(name, () => void this.stop());
    controller.onChange((change) => {
      if (change.kind === 'event' && change.event.type === 'exit') this.exit = change.event;
    });
  }

  /** Resolves once the command has been sent. `finished` is the controller's promise. */
  start(
    program: Program,
    command: Command,
    options: RunOptions,
    { choice, isDebugged }: { choice: ModelChoice | undefined; isDebugged: boolean },
  ): Promise<{ finished: Promise<string> }> {
    return this.oneAtATime(async () => {
      await this.stop();
      const toRun =
        command.kind === 'rerun'
          ? withLoggedResult(command, (await this.controller.open(conversationOf(command.step))).tree)
          : command;
      const launch = command.kind === 'launch' ? command : undefined;
      const shown = this.terminal.begin(commandLine(program), {
        takesInput: launch !== undefined && !launch.questions,
        reveal: launch !== undefined,
      });
      let output = '';
      const write = (text: string): void => {
        output = (output + text).slice(-keptOutput);
        shown.write(text);
      };
      const terminal = { ...shown, write };
      Object.assign(this, { current: { choice }, failure: undefined, exit: undefined });
      const finished = this.controller.run(toRun, { ...options, terminal });
      const noteFailure = (error: unknown): void => {
        const end = error instanceof NothingRecorded ? error.end : undefined;
        this.exit ??= end?.exit;
        if (launch && !end?.isStopped) this.failure = { error, output, launch, wasDebugged: isDebugged };
      };
      this.over = finished
        .then(() => this.controller.runningProgram()?.ended, noteFailure)
        .then(() => {
          this.current = undefined;
          this.terminal.end(this.exit && endedText(this.exit));
          this.onChange();
        });
      return { finished };
    });
  }

  async stop(): Promise<void> {
    if (this.current) await this.controller.stopAll();
    await this.over;
  }
}
