import * as vscode from 'vscode';
import { isUsable, type ModelOption, optionDetail, optionFor } from '../conversation/model-options';
import { sameJson } from '../core/json';
import { counted, t } from '../core/l10n';
import type { ModelSettings } from '../core/model';
import { type ModelChoice, modelLabel, shownModelLabel, withChoice } from '../core/model-names';
import type { AgentHandle } from './agent-handle';
import { readyModelIfAgreed } from './model-download';
import { askBedrockModel } from './models/bedrock-steps';
import { testConnection } from './models/connection-test';
import { askEndpointModel, askToForget } from './models/endpoint-steps';
import { ModelServices } from './models/model-services';
import { showOpenDialog, showQuickPick } from './prompts';

/** Null is the agent file's own model; undefined means that none was chosen. */
type Picked = ModelChoice | null | undefined;

interface Item extends vscode.QuickPickItem {
  pick?(): Promise<Picked> | Picked;
}

/** Resolves to whether a model was chosen. The agent file is not changed. */
export async function chooseModel(agent: AgentHandle, given?: ModelChoice): Promise<boolean> {
  const options = {
    title: t`Model for ${agent.name}`,
    placeHolder: t`The choice is remembered. The agent file is not changed.`,
  };
  const choice = given ?? (await (await showQuickPick(itemsFor(agent), options))?.pick?.());
  if (choice === undefined) return false;
  await readyModelIfAgreed(agent, choice ?? undefined);
  await agent.choose(choice);
  return true;
}

async function itemsFor(agent: AgentHandle): Promise<Item[]> {
  const fileModel = (await agent.controller.agent()).setup.model;
  const inUse = withChoice(fileModel, agent.choice);
  const { endpoints } = ModelServices.current;
  const [models, editorModels] = await Promise.all([modelItems(agent, fileModel, inUse), editorItems(inUse)]);
  const upkeep = [
    inUse.provider !== 'script' &&
      action(t`Test the connection`, 'pulse', () => testModelInUse(agent), modelLabel(inUse)),
    endpoints.addresses.length > 0 && action(t`Forget an endpoint…`, 'trash', () => askToForget(endpoints)),
  ].filter((item) => item !== false);
  return [
    ...models,
    ...section(t`Set up`, [
      step(t`Another Bedrock model…`, 'cloud', () => askBedrockModel(agent, fileModel, inUse)),
      step(t`An OpenAI-compatible endpoint…`, 'plug', () => askEndpointModel(agent, endpoints)),
      step(t`A GGUF file on this computer…`, 'file', askGgufFile),
    ]),
    ...section(t`Connection`, upkeep),
    // Last, because there can be dozens.
    ...section(
      t`The editor's models`,
      editorModels.filter((item) => !models.some(({ label }) => label === item.label)),
    ),
  ];
}

/** The file's model, the one in use, and those that can stand in with no set-up. */
async function modelItems(agent: AgentHandle, fileModel: ModelSettings, inUse: ModelSettings): Promise<Item[]> {
  const { providers } = agent.controller.ports;
  const [own, chosen, others] = await Promise.all([
    optionFor(fileModel, fileModel, providers),
    agent.choice && optionFor(agent.choice, fileModel, providers),
    agent.opened.modelOptions(fileModel),
  ]);
  // Two options with one label can differ in their region, profile or address.
  const identity = ({ choice }: Pick<ModelOption, 'choice'>): unknown[] => {
    const { provider, id, profile, region, baseUrl } = withChoice(fileModel, choice);
    return [provider, id, profile, region, baseUrl];
  };
  return [own, ...(chosen ? [chosen] : []), ...others]
    .filter((option, index, all) => index === all.findIndex((other) => sameJson(identity(other), identity(option))))
    .map((option): Item => {
      const isInUse = sameJson(identity(option), identity({ choice: inUse }));
      const place = [option.choice.profile, option.choice.region].filter(Boolean).join(' · ');
      return {
        label: shownModelLabel(withChoice(fileModel, option.choice)),
        iconPath: new vscode.ThemeIcon(isInUse ? 'check' : isUsable(option) ? 'blank' : 'warning'),
        description: option === own ? t`the agent file's` : place,
        detail: optionDetail(option),
        pick: () => (option === own ? null : option.choice),
      };
    });
}

async function editorItems(inUse: ModelSettings): Promise<Item[]> {
  return (await ModelServices.current.editorModels()).map(({ model, choice }) => ({
    label: modelLabel(choice),
    iconPath: new vscode.ThemeIcon(modelLabel(choice) === modelLabel(inUse) ? 'check' : 'blank'),
    description: `${model.name} · ${model.vendor} · ${counted(model.maxInputTokens, 'token')}`,
    pick: () => choice,
  }));
}

function section(label: string, items: Item[]): Item[] {
  return items.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
}

function step(label: string, icon: string, pick: () => Promise<Picked>): Item {
  return { label, iconPath: new vscode.ThemeIcon(icon), pick };
}

/** A row that chooses no model. */
function action(label: string, icon: string, run: () => Promise<void>, description?: string): Item {
  return { ...step(label, icon, () => run().then(() => undefined)), description };
}

async function testModelInUse(agent: AgentHandle): Promise<void> {
  await readyModelIfAgreed(agent, agent.choice);
  const { model } = (await agent.controller.agent(agent.runOptions())).setup;
  await testConnection(agent.controller.ports.providers[model.provider], model);
  agent.recheckModel();
}

async function askGgufFile(): Promise<ModelChoice | undefined> {
  const kind = t`GGUF model`;
  const [file] = (await showOpenDialog({ title: t`Local model`, filters: { [kind]: ['gguf'] } })) ?? [];
  return file && { provider: 'local', id: file.fsPath };
}
