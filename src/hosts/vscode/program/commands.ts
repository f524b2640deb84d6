import { existsSync } from 'node:fs';
import { dirname, join, parse, relative, resolve } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { requireProgram } from '../../../conversation/require-program';
import { needsQuestion } from '../../../core/ports/program';
import { programAgentFile } from '../../program-agent';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { agentOf, type Target } from '../commands/targets';
import { configurationFor, debugType } from '../debug/configurations';
import type { Services } from '../services';
import { showInputBox } from '../ui/prompts';
import { saveFilesAround } from './prepare-run';
import { scriptCommand, scriptName } from './script-command';

export function registerPrograms(services: Services, chat: ChatPanel): Commands {
  const { actions, agents, focus } = services;
  return {
    async debugProgram(target: unknown) {
      const uri = target instanceof vscode.Uri ? target : vscode.window.activeTextEditor?.document.uri;
      const known = agents.find(uri?.fsPath);
      if (known) return debugAfresh(known);
      if (uri?.scheme !== 'file' || !scriptName.test(uri.path))
        throw new UserError(t`Open the Python, JavaScript or TypeScript file that starts your agent, then try again.`);
      await saveFilesAround(uri);
      const agent = await agentFor(uri, agents);
      if (!vscode.window.visibleTextEditors.some(({ document }) => document.uri.fsPath === uri.fsPath))
        await vscode.window.showTextDocument(uri, { viewColumn: chat.otherColumn, preview: false });
      return debugAfresh(agent);
    },
    async runProgram(target: Target) {
      const agent = agentOf(target, services);
      const program = requireProgram(await agent.controller.agent());
      const question = needsQuestion(program.command) ? await showInputBox({ title: t`Ask ${agent.name}` }) : undefined;
      if (needsQuestion(program.command) && !question) return undefined;
      focus.switchTo(agent);
      chat.show({ takeFocus: false });
      return actions.report(actions.start({ kind: 'launch', questions: question ? [question] : undefined }));
    },
  };
}

/** A session stays open after its program has ended, so the one before is stopped. */
export async function debugAfresh(agent: AgentHandle, question?: string): Promise<boolean> {
  const session = vscode.debug.activeDebugSession;
  if (session?.type === debugType && session.configuration.agent === agent.file)
    await vscode.debug.stopDebugging(session);
  await agent.program.stop();
  // The debugger is offered only once there is an agent, and this may be the first.
  await vscode.commands.executeCommand('setContext', 'spotter.agents', 'some');
  const configuration = { ...configurationFor(agent), question, stopOnEntry: true };
  // The Messages tree stays in the sidebar.
  return vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(agent.uri), configuration, {
    suppressDebugView: true,
  });
}

/** The agent whose command names the script, else the one that has its name. That is written if it is missing. */
async function agentFor(uri: vscode.Uri, agents: Agents): Promise<AgentHandle> {
  const script = uri.fsPath;
  for (const agent of agents.all) if ((await scriptsOf(agent))?.includes(script)) return agent;
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? dirname(script);
  const { folder, command } = scriptCommand(script, root);
  const { name } = parse(script);
  const namesake = agents.all.find((agent) => agent.name === name && dirname(agent.file) === folder);
  const isAnothers = namesake && existsSync(namesake.file) && (await scriptsOf(namesake))?.length !== 0;
  const longName = relative(folder, script).replace(/[\\/.]/g, '-');
  const { agentFile } = await programAgentFile(folder, { command, name: isAnothers ? longName : name });
  const agent = agents.open(agentFile);
  agent.invalidate();
  return agent;
}

/** The source files that its command names. Undefined for an agent with no program. A broken file names none. */
async function scriptsOf(handle: AgentHandle): Promise<string[] | undefined> {
  const { agent } = await handle.checked();
  if (!agent) return [];
  const { program } = agent;
  return program?.command
    .flatMap((word, at, words) => {
      if (words[at - 1] === '-m') return join(program.folder, `${word.replaceAll('.', '/')}.py`);
      return scriptName.test(word) ? resolve(program.folder, word) : [];
    })
    .filter((file) => existsSync(file));
}
