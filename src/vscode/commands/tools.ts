import * as vscode from 'vscode';
import { newToolEdit, toolPlaces } from '../../agent-file/edits';
import { sourceSnippets, toolSnippets } from '../../agent-file/snippets';
import { t } from '../../core/l10n';
import { openAgentFile } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import { sourceOf } from '../agent-source';
import { showQuickPick } from '../prompts';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { agentOf, isMessageItem, type Target } from './targets';

/** The tool that a row stands for, else the user's pick. */
async function toolOf(target: Target, agent: AgentHandle): Promise<string | undefined> {
  const named = isMessageItem(target) ? target.node.tool : target && 'tool' in target ? target.tool.name : undefined;
  if (named) return named;
  const names = (await agent.controller.agent()).setup.tools.map((tool) => tool.name);
  return showQuickPick(names, { title: t`Tool` });
}

export function toolCommands(workbench: Workbench): Commands {
  const { chat, tryPanel } = workbench;
  const withTool =
    (action: (agent: AgentHandle, tool: string) => unknown) => async (target: Target, name?: unknown) => {
      const agent = agentOf(target, workbench);
      const tool = typeof name === 'string' ? name : await toolOf(target, agent);
      if (tool) await action(agent, tool);
    };
  return {
    tryTool: withTool((agent, tool) => tryPanel.show(agent, tool)),
    toggleBreakpoint: withTool((agent, tool) => agent.toggleBreakpoint(tool)),
    goToTool: withTool(async (agent, tool) => {
      const { entry = -1, code } = (await agent.checked()).agent?.origins.get(tool) ?? {};
      if (code && code.source.kind !== 'mcp') {
        const start = new vscode.Position((code.line ?? 1) - 1, 0);
        const options = { viewColumn: chat.otherColumn, selection: new vscode.Range(start, start) };
        return vscode.window.showTextDocument(vscode.Uri.file(code.source.file), options);
      }
      return openAgentFile(agent, chat.otherColumn, (source) => [
        'tools',
        toolPlaces(source).find(({ name }) => name === tool)?.index ?? entry,
        'name',
      ]);
    }),
    async addTool(target: Target) {
      const agent = agentOf(target, workbench);
      const picked = await showQuickPick([...toolSnippets((await agent.checked()).tables ?? []), ...sourceSnippets], {
        title: t`Add a tool`,
      });
      if (!picked) return;
      const editor = await openAgentFile(agent, chat.otherColumn);
      const { start, end, text } = newToolEdit(sourceOf(editor.document), picked.tool);
      const range = new vscode.Range(editor.document.positionAt(start), editor.document.positionAt(end));
      await editor.insertSnippet(new vscode.SnippetString(text), range, {
        undoStopBefore: true,
        undoStopAfter: true,
        keepWhitespace: true,
      });
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
    },
  };
}
