import * as vscode from 'vscode';
import type { Focus } from '../focus';
import { coalesce } from '../ui/coalesce';
import type { Agents } from './agents';

const pollMs = 1500;

/**
 * Follows what another window or the command line does to the agent in focus. File events are not enough: a process
 * that is killed sends none, and those of a folder that has just been made can be lost.
 */
export function followOtherWriters(agents: Agents, focus: Focus): vscode.Disposable {
  let last: string | undefined;
  const poll = coalesce(0, async () => {
    const controller = focus.agent?.controller;
    const log = await controller?.find(focus.branch).catch(() => undefined);
    const now = JSON.stringify([await controller?.ids(), log?.tree.nextEventId(), log?.isLockedElsewhere()]);
    if (last !== undefined && now !== last && !log?.isLockedHere()) agents.redraw();
    last = now;
  });
  const timer = setInterval(poll, pollMs);
  return new vscode.Disposable(() => clearInterval(timer));
}
