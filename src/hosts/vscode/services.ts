import type * as vscode from 'vscode';
import type { Actions } from './actions';
import type { Agents } from './agents/agents';
import type { Focus } from './focus';

/** What all screens share. A screen that needs another screen is given it in screens.ts. */
export interface Services {
  context: vscode.ExtensionContext;
  agents: Agents;
  focus: Focus;
  actions: Actions;
}
