import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { isObject } from '../../../base/json';
import { counted, t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { dataAfter } from '../../../conversation/branch-data';
import { type Exported, type ExportRequest, exportAgent, type Format, formats } from '../../../features/export/export';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { focusRow, pickAgent, type Target } from '../commands/targets';
import type { Services } from '../services';
import { askNewPath } from '../ui/new-path';
import { showQuickPick } from '../ui/prompts';

type Choice = vscode.QuickPickItem & { format: Format; suffix: string };

/** Given `{ format, out, branch }`, both commands ask nothing. They resolve to what `spotter export --json` prints. */
export function registerExport(services: Services, chat: ChatPanel): Commands {
  const run = (agent: AgentHandle, request: ExportRequest): Thenable<Exported> =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: t`Exporting` }, () =>
      exportAgent(agent.opened, { ...request, model: agent.choice }, services.agents.host.root),
    );
  return {
    async exportAgent(target: Target | ExportRequest) {
      if (isRequest(target)) return run(services.actions.requireAgent(), target);
      const agent = await pickAgent(target, services);
      // A broken agent file is reported before any question is asked.
      await agent?.controller.agent();
      const request = agent && (await askForProject(agent, services));
      if (!agent || !request) return undefined;
      const exported = await run(agent, request);
      await showProject(exported, chat.otherColumn);
      return exported;
    },
    async exportBranch(target: Target | ExportRequest) {
      if (isRequest(target)) return run(services.actions.requireAgent(), { branch: services.focus.branch, ...target });
      focusRow(target, services.focus);
      const { agent, branch } = await services.actions.requireBranch();
      const request = await askForFile(agent, branch);
      if (!request) return undefined;
      const exported = await run(agent, request);
      // Not `showText`: VS Code refuses to give an extension a very large document.
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(exported.out), chat.otherColumn);
      for (const note of exported.notes) void vscode.window.showWarningMessage(withoutLinks(note));
      return exported;
    },
  };
}

function isRequest(target: Target | ExportRequest): target is ExportRequest {
  const given: unknown = target;
  if (!isObject(given) || !('format' in given)) return false;
  if (formats.some((format) => format === given.format) && typeof given.out === 'string') return true;
  throw new UserError(t`An export takes a path as "out", and one of these as "format": ${formats.join(', ')}.`);
}

async function askForProject(agent: AgentHandle, { focus }: Services): Promise<ExportRequest | undefined> {
  const choice = await showQuickPick<Choice>(
    [
      { label: 'Python', description: 'strands-agents', format: 'strands-python', suffix: 'python' },
      { label: 'TypeScript', description: '@strands-agents/sdk', format: 'strands-ts', suffix: 'typescript' },
    ],
    { title: t`Language of the Strands project` },
  );
  const data = choice && (await askForData(agent, focus.agent === agent ? focus.branch : undefined));
  if (!choice || !data) return undefined;
  const out = await askNewPath({
    title: t`New folder for the project`,
    folder: dirname(agent.file),
    stem: `${agent.name}-${choice.suffix}`,
  });
  return out === undefined ? undefined : { format: choice.format, out, branch: data.branch };
}

/** Asks only when the branch in view has changed rows. */
async function askForData(agent: AgentHandle, branch: string | undefined): Promise<{ branch?: string } | undefined> {
  const log = branch ? await agent.controller.open(branch).catch(() => undefined) : undefined;
  const writes = log && branch ? dataAfter(log.tree.path(branch)).writes.length : 0;
  if (writes === 0) return {};
  return showQuickPick(
    [
      { label: t`Your database`, description: t`As it is now`, branch: undefined },
      { label: t`This branch`, description: t`With the rows changed by ${counted(writes, 'step')}`, branch },
    ],
    { title: t`Data to copy into the project` },
  );
}

async function askForFile(agent: AgentHandle, branch: string): Promise<ExportRequest | undefined> {
  const choice = await showQuickPick<Choice>(
    [
      {
        label: 'agent.messages',
        description: t`JSON, as Strands and Converse take it`,
        format: 'messages',
        suffix: 'messages',
      },
      {
        label: 'OpenTelemetry',
        description: t`OTLP/JSON traces, with times and tokens`,
        format: 'otlp',
        suffix: 'otlp',
      },
    ],
    { title: t`Export the branch as` },
  );
  if (!choice) return undefined;
  const out = await askNewPath({
    title: t`New file for the branch`,
    folder: dirname(agent.file),
    stem: `${agent.name}-${branch}`,
    ending: `.${choice.suffix}.json`,
  });
  return out === undefined ? undefined : { format: choice.format, out, branch };
}

async function showProject({ out, notes }: Exported, viewColumn: vscode.ViewColumn): Promise<void> {
  const readme = vscode.Uri.file(join(out, 'README.md'));
  // The editor's Markdown extension can be turned off.
  const editor = vscode.extensions.getExtension('vscode.markdown-language-features')
    ? 'vscode.markdown.preview.editor'
    : 'default';
  await vscode.commands.executeCommand('vscode.openWith', readme, editor, viewColumn);
  const name = withoutLinks(basename(out));
  if (notes.length === 0) return void vscode.window.showInformationMessage(t`Exported to ${name}.`);
  const show = t`Show List`;
  const message = t`Exported to ${name}. Its README lists ${counted(notes.length, 'thing')} that could not be carried over.`;
  void vscode.window.showWarningMessage(message, show).then(async (answer) => {
    if (answer !== show) return;
    const detail = notes.join('\n\n');
    await vscode.window.showInformationMessage(t`Not carried over`, { modal: true, detail });
  });
}
