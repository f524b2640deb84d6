import { ContinuedEvent, Event, OutputEvent, TerminatedEvent } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Change } from '../conversation/ports';
import { conversationOf } from '../core/event-tree';
import { t } from '../core/l10n';
import { inert } from '../core/plain-text';
import { Breakpoints, type Hit } from './breakpoints';
import type { Debuggee, Launch } from './debuggee';
import { isAtEnd, standing, turnFrame } from './frames';
import { Inspector } from './inspector';
import { Motion, type Moved } from './motion';
import { narration } from './narration';
import { pointsAt } from './points';
import { type Position, positionOf, stoppedPosition } from './position';

export const threadId = 1;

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
  showsSource = true;
  private isOwnMove = true;
  private nextHit: Hit | undefined;
  /** The stop that the editor shows. Undefined while it shows the loop as running. */
  private shown: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private isSyncQueued = false;
  private subscriptions: (() => void)[] = [];
  private launch: Launch | undefined;

  constructor(
    readonly debuggee: Debuggee,
    private readonly send: (event: DebugProtocol.Event) => void,
  ) {
    const context = (): NonNullable<Launch['context']> => this.launch?.context ?? {};
    this.breakpoints = new Breakpoints(debuggee, context);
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
    this.breakpoints.forgetAgent();
    await debuggee.controller.agent();
    if (branch) await debuggee.controller.open(branch);
    this.subscriptions = [
      debuggee.onChange(() => this.sync()),
      debuggee.controller.onChange((change) => this.follow(change)),
      debuggee.addOptions({
        context,
        approvals: approve ? 'grant' : 'ask',
        breaksAt: async (stop, state) => {
          this.nextHit = noDebug ? undefined : await this.breakpoints.hitAt({ stop, state: () => state });
          return this.nextHit !== undefined;
        },
      }),
    ];
    debuggee.select({ branch, key: step });
    if (question !== undefined) await debuggee.start({ kind: 'ask', branch, text: question }, stopOnEntry && !noDebug);
    else if (!branch) this.say(t`Ask a question in the chat.`);
  }

  /** The editor takes the loop for running once a move has been answered, so the stop is announced even if it is the same. */
  async move(move: () => Promise<Moved | undefined>, whenOver: 'stay' | 'end' = 'stay'): Promise<void> {
    const moved = await move();
    this.shown = undefined;
    this.isOwnMove = true;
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

  /** Stop ends the turn, as it does in the chat. */
  async terminate(): Promise<void> {
    const { branch } = this.debuggee.selection();
    this.detach();
    await this.debuggee.controller.stop(branch).finally(() => this.end());
  }

  /** The loop stays where it is: a stop outlives the session, as it outlives the window. */
  detach(): void {
    for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe();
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
    if (event.type === 'setup') this.breakpoints.forgetAgent();
    const { branch } = this.debuggee.selection();
    const line = !branch || conversationOf(branch) === conversationOf(event.branch) ? narration(event) : undefined;
    if (line) this.say(line, event.type === 'ending' ? 'stderr' : 'stdout');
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
    if (!position) return wasStopped ? this.send(new ContinuedEvent(threadId, true)) : undefined;
    if (this.launch?.noDebug) return isAtEnd(position) ? this.end() : undefined;
    // A cut reply ends the turn, so no stop of the gate stands for it.
    const cut = isAtEnd(position)
      ? pointsAt(position.place, position.tree).find(({ stop }) => stop.at === 'reply')
      : undefined;
    this.hit = this.nextHit ?? (cut && (await this.breakpoints.hitAt(cut)));
    this.nextHit = undefined;
    const { hit } = this;
    // A frame with a source takes the keyboard to it. Someone who is chatting keeps it for the next question.
    this.showsSource = this.isOwnMove || hit !== undefined || !isAtEnd(position);
    this.isOwnMove = false;
    if (hit && (hit.reason === 'data breakpoint' || hit.isFault)) this.say(hit.text);
    const why = hit ? { reason: hit.reason, text: inert(hit.text), hitBreakpointIds: hit.ids } : standing(position);
    this.send(new Event('stopped', { ...why, threadId, allThreadsStopped: true }));
  }
}
