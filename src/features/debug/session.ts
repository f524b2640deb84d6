import { ContinuedEvent, Event, OutputEvent, TerminatedEvent } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { t } from '../../base/l10n';
import { inert } from '../../base/plain-text';
import type { Change } from '../../conversation/commands';
import { conversationOf } from '../../core/log/event-tree';
import type { LogEvent, Stop } from '../../core/log/events';
import type { BranchState } from '../../core/log/state';
import { Breakpoints, type Hit } from './breakpoints/breakpoints';
import { type Debuggee, type Launch, threadId } from './debuggee';
import { isAtEnd, standing, turnFrame } from './frames';
import { Inspector } from './inspect/inspector';
import { Motion, type Moved } from './motion';
import { narration } from './narration';
import { pointsAt } from './points';
import { type Position, positionOf, stoppedPosition } from './position';

/**
 * One debug session. It has no position of its own: whatever moves the loop or the selection, it reads where they
 * stand and tells the editor, so it cannot disagree with the chat or the tree.
 */
export class Session {
  readonly breakpoints: Breakpoints;
  readonly inspector: Inspector;
  readonly motion: Motion;
  /** The breakpoint that the editor is stopped at. */
  hit: Hit | undefined;
  private nextHit: Hit | undefined;
  /** The stop that the editor shows. Undefined while it shows the loop as running. */
  private shown: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private isSyncQueued = false;
  private subscriptions: (() => void)[] = [];
  private launch: Launch | undefined;
  private isDetached = false;
  private appliesAtOnce = false;
  /** The one that the session began in, and those that have run since. */
  private readonly branches = new Set<string>();

  constructor(
    readonly debuggee: Debuggee,
    private readonly send: (event: DebugProtocol.Event) => void,
  ) {
    const context = (): NonNullable<Launch['context']> => this.launch?.context ?? {};
    this.breakpoints = new Breakpoints(debuggee, context, (breakpoint) => {
      send(new Event('breakpoint', { reason: 'changed', breakpoint }));
      void this.tellBrokenBreakpoints();
    });
    this.motion = new Motion(debuggee, this.breakpoints);
    this.inspector = new Inspector(debuggee, this.motion, context);
  }

  /** What moves the loop takes its turn, and the editor hears of the new stop only after the response. */
  inOrder<T>(task: () => Promise<T>): Promise<T> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    this.sync();
    return result;
  }

  async begin(launch: Launch): Promise<void> {
    const { debuggee } = this;
    const { question, branch, step, approve, context, noDebug, stopOnEntry = false } = launch;
    this.launch = launch;
    this.appliesAtOnce = (await debuggee.controller.agent()).database?.apply === 'auto';
    if (branch) await debuggee.controller.open(branch);
    if (this.isDetached) return;
    if (branch) this.branches.add(branch);
    this.subscriptions = [
      debuggee.onChange(() => this.sync()),
      debuggee.controller.onChange((change) => this.follow(change)),
      debuggee.addOptions({
        context,
        approvals: approve ? 'grant' : 'ask',
        ...(!noDebug && { breaksAt: (stop, state) => this.breaksAt(stop, state) }),
      }),
    ];
    debuggee.select({ branch, key: step });
    this.breakpoints.forgetAgent();
    await this.tellBrokenBreakpoints();
    if (this.isDetached) return;
    if (question === undefined) return branch ? undefined : this.say(t`Ask a question in the chat.`);
    await debuggee.start({ kind: 'ask', branch, text: question }, stopOnEntry && !noDebug);
    // Stop may have come while the database was being opened.
    if (this.isDetached) await debuggee.controller.stop(debuggee.selection().branch);
  }

  /** The editor may take the loop for running once a move is answered, or may not, so it is told either way. */
  async move(move: () => Promise<Moved | undefined>, whenOver: 'stay' | 'end' = 'stay'): Promise<void> {
    const moved = await move();
    this.shown = 'moved';
    if (moved !== 'over') this.nextHit = moved?.hit ?? this.nextHit;
    else if (whenOver === 'end') this.end();
    else this.say(t`The turn is over. Ask the next question in the chat, step back, or continue to end the session.`);
  }

  async restart(frame?: number): Promise<undefined> {
    if (frame === undefined || frame === turnFrame) {
      await this.motion.restartTurn(frame !== undefined || (this.launch?.stopOnEntry ?? false));
    } else await this.motion.restartStep(await stoppedPosition(this.debuggee));
    return undefined;
  }

  /** Stop ends the session's turns as it does in the chat, and none that the user only looked at. */
  async terminate(): Promise<void> {
    const { controller } = this.debuggee;
    const selected = this.debuggee.selection().branch;
    const branches = [...this.branches].filter((branch) => branch === selected || controller.live(branch));
    this.detach();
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

  /** A hollow dot is easy to miss. Nothing is said before the launch, whose context values a condition may name. */
  async tellBrokenBreakpoints(): Promise<void> {
    if (!this.launch || this.launch.noDebug) return;
    for (const problem of await this.breakpoints.newProblems()) this.say(problem, 'stderr');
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

  private say(text: string, category = 'console'): void {
    this.send(new OutputEvent(`${inert(text)}\n`, category));
  }

  private follow(change: Change): void {
    if (change.kind === 'activity') this.sync();
    if (change.kind !== 'event') return;
    const { event } = change;
    if (event.parent !== null) this.branches.add(event.branch);
    if (event.type === 'setup') this.breakpoints.forgetAgent();
    const { branch } = this.debuggee.selection();
    const line = !branch || conversationOf(branch) === conversationOf(event.branch) ? narration(event) : undefined;
    if (line) this.say(line, event.type === 'ending' ? 'stderr' : 'stdout');
    if (event.type === 'rerun' && this.appliesAtOnce)
      this.say(t`The rows of a rerun are not applied automatically. Apply them from the chat.`);
  }

  private sync(): void {
    if (this.isSyncQueued) return;
    this.isSyncQueued = true;
    const announce = async (): Promise<void> => {
      this.isSyncQueued = false;
      const position = await positionOf(this.debuggee);
      if (this.subscriptions.length > 0) await this.announce(position);
    };
    this.queue = this.queue.then(announce).catch((error: unknown) => this.say(String(error), 'stderr'));
  }

  private async announce(position: Position | undefined): Promise<void> {
    const stop = position && [position.branch, position.place.event.id, isAtEnd(position)].join();
    if (stop === this.shown) return;
    const wasStopped = this.shown !== undefined;
    this.shown = stop;
    this.inspector.forgetValues();
    if (!position && wasStopped && !this.debuggee.selection().branch) this.say(t`Ask a question in the chat.`);
    // Also between two stops, or the editor would go on showing the first one's reason.
    if (wasStopped) this.send(new ContinuedEvent(threadId, true));
    if (!position) return;
    if (this.launch?.noDebug) return isAtEnd(position) ? this.end() : undefined;
    // A cut reply ends the turn, so no stop of the gate stands for it.
    const cut = isAtEnd(position)
      ? pointsAt(position.place, position.tree).find(({ stop }) => stop.at === 'reply')
      : undefined;
    this.hit = this.nextHit ?? (cut && (await this.breakpoints.hitAt(cut)));
    this.nextHit = undefined;
    const { hit } = this;
    if (hit?.note) this.say(hit.note);
    const why = hit && { reason: hit.reason, text: inert(hit.text), hitBreakpointIds: hit.ids };
    this.send(new Event('stopped', { ...standing(position), ...why, threadId, allThreadsStopped: true }));
  }
}
