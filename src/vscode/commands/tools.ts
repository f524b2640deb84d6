import * as vscode from 'vscode';
import { newToolEdit, toolPlaces } from '../../agent-file/edits';
import { toolSnippets } from '../../agent-file/snippets';
import { openAgentFile, sourceOf } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import type { Workbench } from '../workbench';
import type { Commands } from './register';
import { agentOf, isMessageItem, type Target } from './targets';

/** The tool that a row stands for, else the user's pick. */
async function toolOf(target: Target, agent: AgentHandle): Promise<string | undefined> {
  const named = isMessageItem(target) ? target.node.tool : target && 'tool' in target ? target.tool.name : undefined;
  if (named) return named;
  const names = (await agent.controller.agent()).setup.tools.map((tool) => tool.name);
  return vscode.window.showQuickPick(names, { title: 'Tool' });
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
    goToTool: withTool((agent, tool) =>
      openAgentFile(agent, chat.otherColumn, (source) => [
        'tools',
        toolPlaces(source).find(({ name }) => name === tool)?.index ?? -1,
        'name',
      ]),
    ),
    async addTool(target: Target) {
      const agent = agentOf(target, workbench);
      const picked = await vscode.window.showQuickPick(toolSnippets((await agent.checked()).tables ?? []), {
        title: 'Add a tool',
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
