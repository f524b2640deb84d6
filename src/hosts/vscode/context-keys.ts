import * as vscode from 'vscode';
import { answersAt } from '../../core/loop/gate';
import { type Agents, isAgentDocument } from './agents/agents';
import type { Focus } from './focus';
import { isLost } from './program/program-phase';
import { coalesce } from './ui/coalesce';

/** Keeps up to date the `spotter.*` values that the menus, keys and welcome views of package.json depend on. */
export function publishContextKeys(agents: Agents, focus: Focus): vscode.Disposable {
  // With no delay, so that keys and menus are ready before any view has redrawn.
  const publish = coalesce(0, () => setContextKeys(agents, focus));
  publish();
  return vscode.Disposable.from(
    agents.onDidChange(({ change }) => change?.kind !== 'delta' && publish()),
    focus.onDidMove(publish),
    vscode.window.onDidChangeActiveTextEditor(publish),
    vscode.window.onDidChangeVisibleTextEditors(publish),
    vscode.debug.onDidChangeActiveDebugSession(publish),
  );
}

async function setContextKeys(agents: Agents, focus: Focus): Promise<void> {
  await agents.ready;
  const shown = await focus.shownBranch();
  const document = vscode.window.activeTextEditor?.document;
  const at = shown && !isLost(shown) ? shown.stop?.hold.stop.at : undefined;
  const { agent, editedAgent } = focus;
  const isRunning = shown?.isRunning || (!at && agent?.program.current !== undefined);
  const values = {
    agents: agents.all.length === 0 ? 'none' : 'some',
    hasBranch: shown !== undefined,
    state: isRunning ? 'running' : at === 'approval' ? 'approval' : at ? 'held' : 'idle',
    isBeforeModel: at === 'model',
    answers: `,${shown?.stop ? answersAt(shown.stop.hold.stop).join() : ''},`,
    showsProgram: (await agent?.hasProgram()) ?? false,
    // The Tools view and its commands follow the agent file that is being edited.
    editsProgram: (await editedAgent?.hasProgram()) ?? false,
    // The debug toolbar's Approve acts on the agent in focus, so it is offered only for the one being debugged.
    debugsShownAgent: focus.agent?.file === vscode.debug.activeDebugSession?.configuration.agent,
    stepMode: focus.stepMode,
    // VS Code compares these itself, so a key works as soon as the file is open. A remote window uses the second.
    shownAgentPaths: focus.agent ? [focus.agent.uri.fsPath, focus.agent.uri.path] : [],
    showsAgentFile: vscode.window.visibleTextEditors.some((editor) => isAgentDocument(editor.document)),
    inAgentFile: document !== undefined && isAgentDocument(document),
  };
  await Promise.all(
    Object.entries(values).map(([key, value]) => vscode.commands.executeCommand('setContext', `spotter.${key}`, value)),
  );
}
