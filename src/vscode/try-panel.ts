import * as vscode from 'vscode';
import { typedCall } from '../conversation/typed-call';
import { resultView } from '../conversation/views/chat';
import { outcomeState } from '../conversation/views/wording';
import { findTool, isRewound, specOf } from '../core/agent';
import { UserError } from '../core/errors';
import { t } from '../core/l10n';
import type { TryRequest, TryUpdate } from '../webview/try/protocol';
import { saveAgentFile } from './agent-document';
import type { AgentHandle } from './agent-handle';
import { WebPage } from './web-page';

/** A form that calls one tool with no model. One panel serves each tool in turn. */
export class TryPanel {
  private open: { panel: vscode.WebviewPanel; page: WebPage<TryRequest, TryUpdate> } | undefined;
  private target: { agent: AgentHandle; name: string } | undefined;
  private abort = new AbortController();

  constructor(private readonly root: string) {}

  async show(agent: AgentHandle, name: string): Promise<void> {
    this.target = { agent, name };
    await this.describe();
    if (this.open) this.open.panel.reveal();
    else this.create();
    if (this.open) this.open.panel.title = t`Try: ${name}`;
  }

  private create(): void {
    const panel = vscode.window.createWebviewPanel('spotter.try', t`Try`, vscode.ViewColumn.Beside);
    const page = new WebPage<TryRequest, TryUpdate>(panel.webview, this.root, 'try', {
      onReady: () => this.describe(),
      onRequest: (request) => (request.type === 'run' ? this.run(request.json) : this.abort.abort()),
    });
    this.open = { panel, page };
    panel.onDidDispose(() => {
      this.abort.abort();
      this.open = undefined;
    });
  }

  /** Sends the tool as the file has it now. */
  private async describe(): Promise<void> {
    if (!this.target) return;
    const { agent, name } = this.target;
    await saveAgentFile(agent);
    const tool = findTool((await agent.controller.agent()).setup, name);
    if (!tool)
      throw new UserError(t`The agent file no longer has a tool named ${name}. Choose Try above one of its tools.`);
    this.open?.page.update({ type: 'tool', ...specOf(tool), rewound: isRewound(tool) });
  }

  private async run(json: string): Promise<void> {
    if (!this.target) return;
    const { agent, name } = this.target;
    this.abort = new AbortController();
    await this.describe();
    const record = await agent.controller.tryCall(typedCall(name, json), { approvals: 'grant' }, this.abort.signal);
    this.open?.page.update({ type: 'result', result: resultView(record), state: outcomeState(record) });
  }
}
