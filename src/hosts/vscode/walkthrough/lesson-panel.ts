import * as vscode from 'vscode';
import { currentLanguage, t } from '../../../base/l10n';
import type { LessonRequest, LessonUpdate } from '../../webview/lesson/protocol';
import { spotterIcon, WebPage } from '../pages/web-page';
import { readSteps, type Step } from './steps';

const viewType = 'spotter.lesson';
const progressKey = 'walkthrough';

interface Progress {
  shown?: string;
  done: string[];
}

interface Handlers {
  onPress(link: string): Promise<unknown>;
  onStepChange(): unknown;
}

/**
 * The walkthrough's page, and how far the learner has got. VS Code's own page for walkthroughs hides their diagrams and
 * tables in any column that leaves room for the chat.
 */
export class LessonPanel {
  private open: { panel: vscode.WebviewPanel; page: WebPage<LessonRequest, LessonUpdate> } | undefined;
  private reading: Promise<Step[]> | undefined;
  private progress: Progress;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly handlers: Handlers,
  ) {
    this.progress = context.globalState.get(progressKey, { done: [] });
    const serializer = vscode.window.registerWebviewPanelSerializer(viewType, {
      deserializeWebviewPanel: async (panel) => this.adopt(panel),
    });
    context.subscriptions.push(serializer);
  }

  get steps(): Promise<Step[]> {
    this.reading ??= readSteps(this.context.extensionPath, currentLanguage().tag);
    return this.reading;
  }

  get column(): vscode.ViewColumn | undefined {
    return this.open?.panel.visible ? this.open.panel.viewColumn : undefined;
  }

  show(column?: vscode.ViewColumn): void {
    if (this.open) this.open.panel.reveal(column);
    else {
      // Kept while hidden, so that the button which moves the page still has the keyboard afterwards.
      const options = { retainContextWhenHidden: true };
      this.adopt(
        vscode.window.createWebviewPanel(viewType, t`Walkthrough`, column ?? vscode.ViewColumn.Active, options),
      );
    }
  }

  markDone(step: string): Promise<void> {
    return this.saveProgress({ done: [...new Set(this.progress.done).add(step)] });
  }

  private adopt(panel: vscode.WebviewPanel): void {
    if (this.open) return void panel.dispose();
    panel.iconPath = spotterIcon(this.context.extensionPath);
    const page = new WebPage<LessonRequest, LessonUpdate>(panel.webview, this.context.extensionPath, 'lesson', {
      onReady: () => this.draw(),
      onRequest: (request) =>
        request.type === 'press'
          ? this.handlers.onPress(request.link)
          : Promise.all([this.saveProgress({ shown: request.step }), this.handlers.onStepChange()]),
    });
    this.open = { panel, page };
    panel.onDidDispose(() => {
      this.open = undefined;
    });
  }

  private async saveProgress(change: Partial<Progress>): Promise<void> {
    this.progress = { ...this.progress, ...change };
    await Promise.all([this.draw(), this.context.globalState.update(progressKey, this.progress)]);
  }

  private async draw(): Promise<void> {
    const steps = await this.steps;
    const { shown, done } = this.progress;
    const at = Math.max(
      steps.findIndex(({ id }) => id === shown),
      0,
    );
    this.open?.page.update({
      steps: steps.map(({ id, title }) => ({ id, title, isDone: done.includes(id) })),
      at,
      markdown: steps[at]?.markdown ?? '',
    });
  }
}
