import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { dialectIn } from '../../../agent-file/editing/cursor';
import { newToolEdit, toolPlaces } from '../../../agent-file/editing/edits';
import { exampleTable, type SqlSnippet, sourceSnippets, sqlSnippets } from '../../../agent-file/editing/snippets';
import { UserError } from '../../../base/errors';
import type { JsonObject } from '../../../base/json';
import { t } from '../../../base/l10n';
import { withoutIcons } from '../../../base/plain-text';
import { openAgentFile, saveAgentFile, sourceOf } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { agentOf, isMessageItem, type Target } from '../commands/targets';
import type { Focus } from '../focus';
import { Pages } from '../pages/pages';
import { besideAgentFile } from '../pages/tabs';
import { findToolSource } from '../program/tool-source';
import type { Services } from '../services';
import { showQuickPick } from '../ui/prompts';
import { showText } from '../ui/show-text';
import { ToolsTree, toolsOf } from './tools-tree';
import { setupOf, TryPage, type TrySubject, toolIn } from './try-page';

/** The tool that a row stands for, else the user's pick. */
async function toolOf(target: Target, agent: AgentHandle, focus: Focus): Promise<string | undefined> {
  const named = isMessageItem(target) ? target.node.tool : target && 'tool' in target ? target.tool.name : undefined;
  if (named) return named;
  const { program, setup } = await agent.controller.agent();
  const names = (program ? await toolsOf(agent, focus) : setup.tools).map((tool) => tool.name);
  if (program && names.length === 0)
    throw new UserError(t`The program's tools are known once it has called its model. Run it first.`);
  return showQuickPick(names, { title: t`Tool` });
}

/** With one to choose from, nothing is asked. */
async function pickNamed<Named extends { name: string }>(
  all: Named[],
  describe: (each: Named) => string,
  options: vscode.QuickPickOptions,
): Promise<Named | undefined> {
  if (all.length < 2) return all[0];
  const items = all.map((each) => ({
    label: withoutIcons(each.name),
    description: describe(each),
    each,
  }));
  return (await showQuickPick(items, options))?.each;
}

/** The snippet's tool, for the table and the column that the user picks. */
async function sqlToolOf(snippet: SqlSnippet, agent: AgentHandle): Promise<JsonObject | undefined> {
  const { tables = [], agent: saved } = await agent.checked();
  const { label: title, columnPrompt } = snippet;
  const source = sourceOf(await vscode.workspace.openTextDocument(agent.uri));
  const dialect = dialectIn(source);
  const suitable = (tables.length > 0 ? tables : [exampleTable]).filter(
    (each) => snippet.columnsOf(each, dialect).length > 0,
  );
  if (suitable.length === 0)
    throw new UserError(t`No table of this database suits "${title}". Write the tool's SQL in the agent file.`);
  const table = await pickNamed(suitable, ({ columns }) => columns.map(({ name }) => name).join(', '), {
    title,
    placeHolder: t`The table`,
  });
  if (!table) return undefined;
  const columns = snippet.columnsOf(table, dialect);
  const column = columnPrompt
    ? await pickNamed(columns, ({ type }) => type, { title, placeHolder: columnPrompt })
    : columns[0];
  const typed = toolPlaces(source);
  const taken = new Set([...typed, ...(saved?.setup.tools ?? [])].flatMap(({ name }) => name ?? []));
  return column && snippet.toolFor(table, column, taken, dialect);
}

export function registerTools(services: Services, chat: ChatPanel): Commands {
  new ToolsTree(services.agents, services.focus, services.context.subscriptions);
  const pages = new Pages<TrySubject, TryPage>(services, {
    name: 'try',
    keyOf: ({ tool }) => tool,
    titleOf: async (_agent, { tool }) => t`Try: ${tool}`,
    create: (tab) => new TryPage(tab),
  });
  const withTool =
    (action: (agent: AgentHandle, tool: string) => unknown) => async (target: Target, name?: unknown) => {
      const agent = agentOf(target, services);
      const tool = typeof name === 'string' ? name : await toolOf(target, agent, services.focus);
      if (tool) await action(agent, tool);
    };
  return {
    tryTool: withTool(async (agent, tool) => {
      await saveAgentFile(agent);
      agent.invalidate();
      toolIn(await setupOf(agent), tool);
      await pages.show({ agent: agent.file, tool }, besideAgentFile(agent, chat.otherColumn));
    }),
    toggleBreakpoint: withTool((agent, tool) => agent.toggleBreakpoint(tool)),
    goToTool: withTool(async (agent, tool) => {
      if (await agent.hasProgram()) {
        const { uri, range } = await findToolSource(dirname(agent.file), tool);
        return showText(uri, { viewColumn: chat.otherColumn, selection: range });
      }
      const { entry = -1, code } = (await agent.checked()).agent?.origins.get(tool) ?? {};
      if (code && code.source.kind !== 'mcp') {
        const start = new vscode.Position((code.line ?? 1) - 1, 0);
        const options = { viewColumn: chat.otherColumn, selection: new vscode.Range(start, start) };
        return showText(vscode.Uri.file(code.source.file), options);
      }
      return openAgentFile(agent, chat.otherColumn, (source) => [
        'tools',
        toolPlaces(source).find(({ name }) => name === tool)?.index ?? entry,
        'name',
      ]);
    }),
    async addTool(target: Target) {
      const agent = agentOf(target, services);
      const picked = await showQuickPick([...sqlSnippets, ...sourceSnippets], { title: t`Add a tool` });
      const tool = picked && ('tool' in picked ? picked.tool : await sqlToolOf(picked, agent));
      if (!tool) return;
      const editor = await openAgentFile(agent, chat.otherColumn);
      const { start, end, text } = newToolEdit(sourceOf(editor.document), tool);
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
