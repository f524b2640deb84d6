import { dirname, sep } from 'node:path';
import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { NothingRecorded } from '../../../conversation/drivers/program/errors';
import { requireConsent } from '../../../conversation/drivers/program/launch';
import type { Program } from '../../../core/ports/program';
import { saveEdits } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';

/** A program can import any file of its workspace folder, so they are all saved. */
export function saveFilesAround(uri: vscode.Uri): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? dirname(uri.fsPath);
  const open = vscode.workspace.textDocuments.filter((document) => document.uri.scheme === 'file');
  return saveEdits(open.map(({ fileName }) => fileName).filter((file) => file.startsWith(folder + sep)));
}

/** Asked before a program that is still held is ended, so that declining changes nothing. */
export async function mayRepeat(agent: AgentHandle, program: Program): Promise<boolean> {
  const confirmRepeat = async (warning: string): Promise<boolean> => {
    const hint = t`If its tools touch only the database, put "effects: database" under "program" in the agent file, and you will not be asked.`;
    const question = t`Run the program ${agent.name} again?`;
    const detail = `${warning}\n\n${hint}`;
    return (await vscode.window.showWarningMessage(question, { modal: true, detail }, t`Rerun`)) !== undefined;
  };
  try {
    await requireConsent({ program }, { approvals: agent.debugOptions?.approvals, confirmRepeat });
    return true;
  } catch (error) {
    if (error instanceof NothingRecorded) return false;
    throw error;
  }
}
