import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { AgentHandle } from '../agents/agent-handle';
import type { Services } from '../services';

const stems = { gym: 'gimnasio', contracts: 'contratos' };
export type Example = keyof typeof stems;
const examples = Object.keys(stems) as Example[];

/** A name of its own, since the learner may have the example in their workspace too. */
const nameOf = (example: Example): string => `${stems[example]}-practica`;

const lastShownKey = 'practiceCopyShown';

/** The walkthrough's examples. They live in the extension's storage, so it needs no folder and touches no project. */
export class PracticeCopies {
  constructor(private readonly services: Services) {
    const { agents, context, focus } = services;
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

  async open(example: Example): Promise<AgentHandle> {
    const isNew = !existsSync(this.fileOf(example));
    if (isNew) await this.write(example);
    const agent = this.services.agents.open(this.fileOf(example));
    if (isNew) await agent.choose({ provider: 'script' });
    return agent;
  }

  /** Writes an example's files afresh. Its conversations stay. */
  async write(example: Example): Promise<void> {
    const [folder, stem, name] = [this.folderOf(example), stems[example], nameOf(example)];
    const read = (...path: string[]): Promise<string> =>
      readFile(join(this.services.agents.host.root, 'resources', ...path), 'utf8');
    const agentText = (await read('examples', example, `${stem}.agent.yaml`))
      .replace(`name: ${stem}`, `name: ${name}`)
      .replaceAll(`${stem}.db`, `${name}.db`);
    // Both scripts end with their list of turns.
    const moreTurns = example === 'gym' ? (await read('walkthrough', 'gym-turns.yaml')).split(/^turns:/m)[1] : '';
    const files = {
      [`${stem}.sql`]: await read('examples', example, `${stem}.sql`),
      [`${name}.script.yaml`]: (await read('examples', example, `${stem}.script.yaml`)) + moreTurns,
      [`${name}.agent.yaml`]: agentText,
    };
    await mkdir(folder, { recursive: true });
    for (const [file, text] of Object.entries(files)) await writeFile(join(folder, file), text);
    // The database goes too. The next conversation makes it again.
    for (const file of await readdir(folder)) {
      if (file !== '.spotter' && !(file in files)) await rm(join(folder, file), { recursive: true, force: true });
    }
    this.services.agents.find(this.fileOf(example))?.invalidate();
  }

  private folderOf(example: Example): string {
    return vscode.Uri.joinPath(this.services.context.globalStorageUri, 'walkthrough', nameOf(example)).fsPath;
  }

  private fileOf(example: Example): string {
    return join(this.folderOf(example), `${nameOf(example)}.agent.yaml`);
  }
}

/** Takes back what has been applied to a practice copy. By name, since its agent file could now name any database. */
export function restoreRows({ file, name }: AgentHandle): Promise<void> {
  return rm(join(file, '..', `${name}.db`), { force: true });
}
