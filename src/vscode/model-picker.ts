import * as vscode from 'vscode';
import { isUsable, optionDetail, optionFor } from '../conversation/model-options';
import { defaultBedrockModel, type ModelChoice, modelLabel, withChoice } from '../core/model-names';
import type { AgentHandle } from './agent-handle';
import { downloadIfAgreed } from './model-download';

interface Item extends vscode.QuickPickItem {
  /** Null is the agent file's own model; undefined means that the user backed out. */
  pick(): Promise<ModelChoice | null | undefined> | ModelChoice | null;
}

/** Resolves to whether a model was chosen. The agent file is not changed. */
export async function chooseModel(agent: AgentHandle, given?: ModelChoice): Promise<boolean> {
  const options = {
    title: `Model for ${agent.name}`,
    placeHolder: 'The choice is remembered. The agent file is not changed.',
  };
  const choice = given ?? (await (await vscode.window.showQuickPick(itemsFor(agent), options))?.pick());
  if (choice === undefined) return false;
  await downloadIfAgreed(agent, choice ?? undefined);
  await agent.choose(choice);
  return true;
}

async function itemsFor(agent: AgentHandle): Promise<Item[]> {
  const fileModel = (await agent.controller.agent()).setup.model;
  const [own, others] = await Promise.all([
    optionFor(fileModel, fileModel, agent.controller.ports.providers),
    agent.opened.modelOptions(fileModel),
  ]);
  const current = modelLabel(withChoice(fileModel, agent.choice));
  const items = [own, ...others.filter((option) => option.label !== own.label)].map(
    (option): Item => ({
      label: option.label,
      iconPath: new vscode.ThemeIcon(option.label === current ? 'check' : isUsable(option) ? 'blank' : 'warning'),
      description: option === own ? "the agent file's" : undefined,
      detail: optionDetail(option),
      pick: () => (option === own ? null : option.choice),
    }),
  );
  const bedrockId = fileModel.provider === 'bedrock' ? fileModel.id : defaultBedrockModel;
  return [
    ...items,
    { label: 'Another Bedrock model…', iconPath: new vscode.ThemeIcon('cloud'), pick: () => askBedrockId(bedrockId) },
    { label: 'A GGUF file on this computer…', iconPath: new vscode.ThemeIcon('file'), pick: askGgufFile },
  ];
}

async function askBedrockId(value: string | undefined): Promise<ModelChoice | undefined> {
  const id = (
    await vscode.window.showInputBox({
      title: 'Bedrock model',
      prompt: 'A model id, an inference profile or an ARN',
      value,
    })
  )?.trim();
  return id ? { provider: 'bedrock', id } : undefined;
}

async function askGgufFile(): Promise<ModelChoice | undefined> {
  const [file] =
    (await vscode.window.showOpenDialog({ title: 'Local model', filters: { 'GGUF model': ['gguf'] } })) ?? [];
  return file && { provider: 'local', id: file.fsPath };
}
