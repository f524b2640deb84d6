// Runs inside the extension host, on the commands that other extensions and key bindings can call.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { askCancel, askR002, textR002 } from '../support/gym';

const command = (name: string, ...parameters: unknown[]) =>
  vscode.commands.executeCommand(`spotter.${name}`, ...parameters);
const outcomes = (report) => report.steps.filter((step) => step.kind === 'tool').map((step) => step.outcome);

export async function run() {
  const extension = vscode.extensions.getExtension('spotter.spotter');
  await extension.activate();
  const registered = await vscode.commands.getCommands();
  const contributed = extension.packageJSON.contributes.commands.map((each) => each.command);
  assert.deepEqual(
    registered.filter((id) => id.startsWith('spotter.') && contributed.includes(id)).sort(),
    contributed.sort(),
  );

  await command('createExample');
  const folder = vscode.workspace.workspaceFolders[0].uri.fsPath;
  assert.ok(existsSync(join(folder, 'gimnasio.db')));
  await command('chooseModel', 'script');
  const first = await command('ask', askR002);
  assert.deepEqual(
    first.messages.map((message) => message.role),
    ['user', 'assistant', 'user', 'assistant'],
  );
  assert.deepEqual(first.messages[2].content[0].toolResult.content, [{ text: textR002 }]);

  assert.deepEqual(outcomes(await command('ask', askCancel)), ['ok', 'ok']);
  const [approved] = await Promise.all([command('approve'), command('approve')]);
  assert.deepEqual(outcomes(approved), ['ok', 'ok', 'ok']);
  assert.equal(approved.status, 'answered');

  await command('rerun', approved.steps.at(-2).id);
  const denied = await command('deny');
  assert.deepEqual(outcomes(denied), ['ok', 'ok', 'denied']);
  assert.notEqual(denied.branch, approved.branch);

  // As a double click would.
  const database = vscode.Uri.file(join(folder, 'shop.db'));
  copyFileSync(join(folder, 'gimnasio.db'), database.fsPath);
  const created = await Promise.all([1, 2].map(() => command('createAgentFromDatabase', database)));
  assert.deepEqual(created, Array(2).fill(join(folder, 'shop.agent.yaml')));
}
