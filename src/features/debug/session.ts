import { ContinuedEvent, Event, OutputEvent, TerminatedEvent } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import pLimit from 'p-limit';
import { t } from '../../base/l10n';
import { escapeControls } from '../../base/plain-text';
import type { Change } from '../../conversation/commands';
import { conversationOf } from '../../core/log/event-tree';
import type { LogEvent, Stop } from '../../core/log/events';
import type { BranchState } from '../../core/log/state';
import { Breakpoints, type Hit } from './breakpoints/breakpoints';
import { consoleLine } from './console-line';
import { type Debuggee, type Launch, threadId } from './debuggee';
import { describeStop, isAtEnd, turnFrame } from './frames';
import { StopInspector } from './inspect/stop-inspector';
import { pointsAt } from './points';
import { type Position, positionOf, stoppedPosition } from './position';
import { type MoveResult, Stepper } from './stepper';

/**
 * One debug session. It has no position of its own: whatever moves the loop or the selection, it reads where they
 * stand and tells the editor, so it cannot disagree with the chat or the tree.
 */
export class DebugSession {
  readonly breakpoints: Breakpoints;
  readonly inspector: StopInspector;
  readonly stepper: Stepper;
  /** The breakpoint that the editor is stopped at. */
  hit: Hit | undefined;
  private nextHit: Hit | undefined;
  /** The stop that the editor shows. Undefined while it shows the loop as running. */
  private shown: string | undefined;
  private readonly queue = pLimit(1);
  private isSyncQueued = false;
  private subscriptions: (() => void)[] = [];
  private launch: Launch | undefined;
  private isDetached = false;
  private appliesAtOnce = false;
  private hasProgram = false;
  private programStarts = 0;
  /** The branch that the session began in, and those that have run since. */
  private readonly branches = new Set<string>();

  constructor(
    readonly debuggee: Debuggee,
    private readonly send: (event: DebugProtocol.Event) => void,
  ) {
    const context = (): NonNullable<Launch['context']> => this.launch?.context ?? {};
    this.breakpoints = new Breakpoints(debuggee, context, (breakpoint) => {
      send(new Event('breakpoint', { reason: 'changed', breakpoint }));
      void this.reportBrokenBreakpoints();
    });
    this.stepper = new Stepper(debuggee, this.breakpoints);
    this.inspector = new StopInspector(debuggee, this.stepper, context);
  }

  /** Requests that move the loop run one at a time, and the new stop is announced only after the response. */
  inOrder<T>(task: () => Promise<T>): Promise<T> {
    const result = this.queue(task);
    this.sync();
    return result;
  }

  async begin(launch: Launch): Promise<void> {
    const { debuggee } = this;
    const { question, branch, step, approve, context, noDebug, stopOnEntry = false } = launch;
    this.launch = launch;
    const { database, program } = await debuggee.controller.agent();
    this.appliesAtOnce = database?.apply === 'auto';
    this.hasProgram = program !== undefined;
    const log = branch ? await debuggee.controller.open(branch) : undefined;
    if (this.isDetached) return;
    if (branch) this.branches.add(branch);
    this.subscriptions = [
      debuggee.onChange(() => this.sync()),
      debuggee.controller.onChange((change) => this.follow(change)),
      debuggee.addOptions({
        context,
        givenAt: log?.tree.nextEventId(),
        approvals: approve ? 'grant' : 'ask',
        ...(!noDebug && { breaksAt: (stop, state) => this.breaksAt(stop, state) }),
      }),
    ];
    debuggee.select({ branch, key: step });
    this.breakpoints.forgetAgent();
    await this.reportBrokenBreakpoints();
    if (this.isDetached) return;
    if (program && (question !== undefined || !branch)) return this.startProgram();
    if (question === undefined) return branch ? undefined : this.print(t`Ask a question in the chat.`);
    await debuggee.start({ kind: 'ask', branch, text: question }, stopOnEntry && !noDebug);
    // Stop may have come while the database was being opened.
    if (this.isDetached) await debuggee.controller.stop(debuggee.selection().branch);
  }

  /** After a move the editor may or may not show the loop as running, so the state is always announced again. */
  async move(move: () => Promise<MoveResult | undefined>, whenOver: 'stay' | 'end' = 'stay'): Promise<void> {
    const moved = await move();
    this.shown = 'moved';
    if (moved !== 'over') this.nextHit = moved?.hit ?? this.nextHit;
    else if (whenOver === 'end') this.end();
    else if (this.hasProgram) this.print(t`The program has ended. Step back, restart, or continue to end the session.`);
    else this.print(t`The turn is over. Ask the next question in the chat, step back, or continue to end the session.`);
  }

  async restart(frame?: number): Promise<undefined> {
    if (this.hasProgram && !this.debuggee.selection().branch) await this.startProgram();
    else if (frame === undefined || frame === turnFrame) {
      await this.stepper.restartTurn(frame !== undefined || (this.launch?.stopOnEntry ?? false));
    } else await this.stepper.restartStep(await stoppedPosition(this.debuggee));
    return undefined;
  }

  /** Ends the session's turns as Stop does in the chat. Turns that the user only viewed are left alone. */
  async terminate(): Promise<void> {
    const { controller } = this.debuggee;
    const selected = this.debuggee.selection().branch;
    const branches = [...this.branches].filter((branch) => branch === selected || controller.live(branch));
    this.detach();
    if (this.hasProgram) await controller.stopAll();
    await Promise.allSettled(branches.map((branch) => controller.stop(branch)));
    this.end();
  }

  /** The loop stays where it is: a stop outlives the session, as it outlives the window. `approve` does not. */
  detach(): void {
    this.isDetached = true;
    for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe();
    if (this.launch?.approve) for (const branch of this.branches) this.debuggee.controller.pause(branch);
    this.branches.clear();
  }

  /** The editor's mark for a broken breakpoint is easy to miss. Nothing is printed before the launch, whose context values a condition may name. */
  async reportBrokenBreakpoints(): Promise<void> {
    if (!this.launch || this.launch.noDebug) return;
    for (const problem of await this.breakpoints.newProblems()) this.print(problem, 'stderr');
  }

  /** A program that ends before any model call leaves nothing to step through, so the session ends with it. */
  private async startProgram(): Promise<void> {
    const { question, stopOnEntry = false, noDebug } = this.launch ?? {};
    const start = ++this.programStarts;
    const questions = question === undefined ? undefined : [question];
    const { finished } = await this.debuggee.start({ kind: 'launch', questions }, stopOnEntry && !noDebug);
    finished.catch(() => start === this.programStarts && !this.isDetached && this.end());
    if (this.isDetached) await this.debuggee.controller.stopAll();
  }

  private async breaksAt(stop: Stop, state: BranchState): Promise<boolean> {
    const { controller } = this.debuggee;
    const { tree } = await controller.open(conversationOf(state.turn?.key ?? ''));
    const past = (): LogEvent[] => tree.path(controller.runningIn(tree.id) ?? '');
    this.nextHit = await this.breakpoints.hitAt({ stop, past, state: () => state });
    return this.nextHit !== undefined;
  }

  private end(): void {
    this.detach();
    this.send(new TerminatedEvent());
  }

  private print(text: string, category = 'console'): void {
    this.send(new OutputEvent(`${escapeControls(text)}\n`, category));
  }

  private follow(change: Change): void {
    if (change.kind === 'activity') this.sync();
    if (change.kind !== 'event') return;
    const { event } = change;
    if (event.parent !== null) this.branches.add(event.branch);
    if (event.type === 'setup') this.breakpoints.forgetAgent();
    const { branch } = this.debuggee.selection();
    const line = !branch || conversationOf(branch) === conversationOf(event.branch) ? consoleLine(event) : undefined;
    if (line) this.print(line, event.type === 'ending' || event.type === 'notice' ? 'stderr' : 'stdout');
    if (event.type === 'rerun' && this.appliesAtOnce)
      this.print(t`The rows of a rerun are not applied automatically. Apply them from the chat.`);
  }

  private sync(): void {
    if (this.isSyncQueued) return;
    this.isSyncQueued = true;
    const announce = async (): Promise<void> => {
      this.isSyncQueued = false;
      const position = await positionOf(this.debuggee);
      if (this.subscriptions.length > 0) await this.announce(position);
    };
    this.queue(announce).catch((error: unknown) => this.print(String(error), 'stderr'));
  }

  private async announce(position: Position | undefined): Promise<void> {
    const stop = position && [position.branch, position.place.event.id, isAtEnd(position)].join();
    if (stop === this.shown) return;
    const wasStopped = this.shown !== undefined;
    this.shown = stop;
    this.inspector.forgetValues();
    if (!position && wasStopped && !this.debuggee.selection().branch && !this.hasProgram)
      this.print(t`Ask a question in the chat.`);
    // Also between two stops, or the editor would go on showing the first one's reason.
    if (wasStopped) this.send(new ContinuedEvent(threadId, true));
    if (!position) return;
    if (this.launch?.noDebug)
      return isAtEnd(position) && !this.debuggee.controller.runningProgram() ? this.end() : undefined;
    // A cut reply ends the turn, so no stop of the gate stands for it.
    const cut = isAtEnd(position)
      ? pointsAt(position.place, position.tree).find(({ stop }) => stop.at === 'reply')
      : undefined;
    this.hit = this.nextHit ?? (cut && (await this.breakpoints.hitAt(cut)));
    this.nextHit = undefined;
    const { hit } = this;
    if (hit?.note) this.print(hit.note);
    const why = hit && { reason: hit.reason, text: escapeControls(hit.text), hitBreakpointIds: hit.ids };
    this.send(new Event('stopped', { ...describeStop(position), ...why, threadId, allThreadsStopped: true }));
  }
}
