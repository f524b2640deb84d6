import * as vscode from 'vscode';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import { showSidebar } from '../ui/sidebar';
import type { LessonPanel } from './lesson-panel';

const { One, Two, Three } = vscode.ViewColumn;
const run = vscode.commands.executeCommand;

/** The share of the height that the chat gets, by what a lesson is about. */
const chatShares = { chat: 0.85, database: 0.85, document: 0.5 };
export type Emphasis = keyof typeof chatShares;

/**
 * The chat above the documents, and the walkthrough beside both. Spotter opens everything in the first two groups,
 * so nothing covers the third.
 */
export class WalkthroughLayout {
  private share: number | undefined;
  private showsDatabase = false;

  constructor(
    private readonly chat: ChatPanel,
    private readonly lesson: LessonPanel,
  ) {}

  async arrange(agent: AgentHandle, emphasis: Emphasis): Promise<void> {
    if (emphasis !== 'database') await this.closeDatabasePanel();
    const isArranged = this.lesson.column === Three;
    const share = chatShares[emphasis];
    if (!isArranged) await showSidebar();
    if (!isArranged || share !== this.share) {
      const stacked = [{ size: share }, { size: 1 - share }];
      await run('vscode.setEditorLayout', {
        orientation: 0,
        groups: [{ size: 0.65, groups: stacked }, { size: 0.35 }],
      });
      this.share = share;
    }
    // In this order: a group closes when its last tab leaves, and a page that opens just as another leaves stays blank.
    this.chat.show({ takeFocus: false, column: One });
    await vscode.window.showTextDocument(agent.uri, { viewColumn: Two, preview: false, preserveFocus: true });
    this.lesson.show(Three);
    // A tab that has been moved is a preview, which the next file would replace.
    if (!isArranged) await run('workbench.action.keepEditor');
    if (emphasis !== 'database') return;
    this.showsDatabase = true;
    await run('spotter.database.focus', { preserveFocus: true });
  }

  /** A page or some JSON that the learner opens under the chat needs more than the strip that is left there. */
  makeRoomFor(tab: vscode.Tab): void {
    const isFile = tab.input instanceof vscode.TabInputText && tab.input.uri.scheme === 'file';
    if (isFile || tab.group.viewColumn !== Two || this.lesson.column !== Three || this.share !== chatShares.chat)
      return;
    this.share = undefined;
    void run('workbench.action.evenEditorWidths');
  }

  /** The panel takes a third of the height, which the other steps need. */
  async closeDatabasePanel(): Promise<void> {
    if (!this.showsDatabase) return;
    this.showsDatabase = false;
    await run('workbench.action.closePanel');
  }
}
