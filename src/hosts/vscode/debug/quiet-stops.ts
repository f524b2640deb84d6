import type { DebugProtocol as Dap } from '@vscode/debugprotocol';
import * as vscode from 'vscode';
import { threadId } from '../../../features/debug/debuggee';

/**
 * Stands between VS Code and the adapter, so that a stop leaves the keyboard, and the cursor, where they are.
 *
 * VS Code fills Variables only for a frame that it has selected, and selecting a frame opens its source and moves the
 * keyboard there. `preserveFocusHint` selects none, and `debug.focusEditorOnBreak` is every debugger's and still moves
 * the cursor. So each stop is announced twice, with the hint. The first time its frame has no source, and is selected
 * by command. The second time it has one, which marks the line and lets a click on the frame go there.
 */
export class QuietStops implements vscode.DebugAdapter {
  private readonly sent = new vscode.EventEmitter<vscode.DebugProtocolMessage>();
  readonly onDidSendMessage = this.sent.event;
  /** The stop whose frame is still to be selected, and the editor's latest request for its frames. */
  private pending: { stop: Dap.StoppedEvent; request?: number } | undefined;

  constructor(
    private readonly adapter: vscode.DebugAdapter,
    private readonly session: vscode.DebugSession,
  ) {
    adapter.onDidSendMessage((message) => this.pass(message as Dap.Event | Dap.Response));
  }

  handleMessage(message: Dap.Request): void {
    if (this.pending && message.command === 'stackTrace') this.pending = { ...this.pending, request: message.seq };
    this.adapter.handleMessage(message);
  }

  dispose(): void {
    this.pending = undefined;
    this.adapter.dispose();
  }

  private pass(message: Dap.Event | Dap.Response): void {
    const name = 'event' in message ? message.event : message.success && message.command;
    if (name === 'continued' || name === 'terminated') this.pending = undefined;
    if (name === 'stopped') this.announce(message as Dap.StoppedEvent);
    else if (name !== 'stackTrace') this.sent.fire(message);
    else if (this.pending) this.passWithoutSource(message as Dap.StackTraceResponse);
    else this.passWithSource(message as Dap.StackTraceResponse);
  }

  private announce(stop: Dap.StoppedEvent): void {
    this.pending = { stop };
    const hasThread = vscode.debug.activeStackItem?.session.id === this.session.id;
    // Only a stop without the hint selects the thread. Were its reason a breakpoint, it would also change the sidebar.
    const how = hasThread ? { preserveFocusHint: true } : { reason: 'pause' };
    this.sent.fire({ ...stop, body: { ...stop.body, ...how } });
  }

  private passWithoutSource(response: Dap.StackTraceResponse): void {
    const [top] = response.body.stackFrames;
    const stackFrames = top ? [{ id: top.id, name: top.name, line: 0, column: 0, presentationHint: 'label' }] : [];
    this.sent.fire({ ...response, body: { stackFrames, totalFrames: stackFrames.length } });
    // It fails only when the session has ended meanwhile.
    if (response.request_seq === this.pending?.request) this.select().catch(() => undefined);
  }

  private passWithSource(response: Dap.StackTraceResponse): void {
    const [top] = response.body.stackFrames;
    this.sent.fire(response);
    if (!top) return;
    // The editor marks the line when its threads change, not when it gets the frames.
    this.sent.fire({ seq: 0, type: 'event', event: 'thread', body: { reason: 'started', threadId } });
    scrollTo(top);
  }

  private async select(): Promise<void> {
    const { pending, session } = this;
    // The editor reads its messages in order, so it has read the earlier ones once it has this answer.
    const isStillPending = async (): Promise<boolean> => {
      await session.customRequest('threads');
      return this.pending === pending;
    };
    if (!pending || !(await isStillPending())) return;
    if (vscode.debug.activeDebugSession?.id === session.id)
      await vscode.commands.executeCommand('workbench.action.debug.callStackBottom');
    if (!(await isStillPending())) return;
    this.pending = undefined;
    this.sent.fire({ ...pending.stop, body: { ...pending.stop.body, preserveFocusHint: true } });
  }
}

function scrollTo({ source, line }: Dap.StackFrame): void {
  const range = new vscode.Range(line - 1, 0, line - 1, 0);
  for (const editor of vscode.window.visibleTextEditors) {
    if (editor.document.uri.fsPath === source?.path)
      editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }
}
