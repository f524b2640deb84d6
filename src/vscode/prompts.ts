import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

/**
 * When the palette closes, VS Code gives the focus back to a webview by a late message, which dismisses a prompt that
 * has opened meanwhile. So a command's first prompt waits until that is over.
 */
const refocusMs = 200;
let settledAt = 0;

export function noteCommandStart(): void {
  settledAt = performance.now() + refocusMs;
}

export async function refocused(): Promise<void> {
  const wait = settledAt - performance.now();
  if (wait > 0) await sleep(wait);
}

function afterRefocus<Show extends (...parameters: never[]) => Thenable<unknown>>(show: Show): Show {
  const waiting = async (...parameters: never[]): Promise<unknown> => {
    await refocused();
    return show(...parameters);
  };
  // The cast keeps each function's overloads.
  return waiting as unknown as Show;
}

export const showQuickPick = afterRefocus(vscode.window.showQuickPick);
export const showInputBox = afterRefocus(vscode.window.showInputBox);
// In a remote window these two are quick picks as well.
export const showOpenDialog = afterRefocus(vscode.window.showOpenDialog);
export const showSaveDialog = afterRefocus(vscode.window.showSaveDialog);
