import { existsSync } from 'node:fs';
import { appendFile, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { createExample } from '../../new-agents';
import type { AgentHandle } from '../agent-handle';
import type { Workbench } from '../workbench';

const stems = { gym: 'gimnasio', contracts: 'contratos' };
export type Example = keyof typeof stems;
const examples = Object.keys(stems) as Example[];

const lastShownKey = 'practiceCopyShown';

/** The walkthrough's examples. They live in the extension's storage, so it needs no folder and touches no project. */
export class PracticeCopies {
  constructor(private readonly workbench: Workbench) {
    const { agents, context, focus } = workbench;
    // No search of the workspace finds a copy, so the one that a reload interrupted is opened here.
    const interrupted = context.workspaceState.get<Example>(lastShownKey);
    if (interrupted && existsSync(this.fileOf(interrupted))) agents.open(this.fileOf(interrupted));
    context.subscriptions.push(
      focus.onDidMove(() => {
        const shown = examples.find((name) => agents.find(this.fileOf(name)) === focus.agent);
        if (focus.agent && shown !== context.workspaceState.get(lastShownKey))
          void context.workspaceState.update(lastShownKey, shown);
      }),
    );
  }

  get made(): Example[] {
    return examples.filter((example) => existsSync(this.fileOf(example)));
  }

  /** Always with the scripted model: a lesson must go as it is told, and cost nothing. */
  async open(example: Example): Promise<AgentHandle> {
    if (!existsSync(this.fileOf(example))) await this.write(example);
    const agent = this.workbench.agents.open(this.fileOf(example));
    await agent.choose({ provider: 'script' });
    return agent;
  }

  /** Writes an example's files afresh. Its conversations stay. */
  async write(example: Example): Promise<void> {
    const { host } = this.workbench.agents;
    const folder = this.folderOf(example);
    for (const name of existsSync(folder) ? await readdir(folder) : []) {
      if (name !== '.spotter') await rm(join(folder, name), { recursive: true, force: true, maxRetries: 5 });
    }
    await createExample(example, folder, host);
    if (example === 'gym') {
      // Both scripts end with their list of turns.
      const script = await readFile(join(host.root, 'resources', 'walkthrough', 'gym-turns.yaml'), 'utf8');
      await appendFile(join(folder, 'gimnasio.script.yaml'), script.split(/^turns:/m)[1] ?? '');
    }
    this.workbench.agents.find(this.fileOf(example))?.invalidate();
  }

  private folderOf(example: Example): string {
    return vscode.Uri.joinPath(this.workbench.context.globalStorageUri, 'walkthrough', stems[example]).fsPath;
  }

  private fileOf(example: Example): string {
    return join(this.folderOf(example), `${stems[example]}.agent.yaml`);
  }
}
