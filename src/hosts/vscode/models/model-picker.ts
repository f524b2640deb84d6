import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { counted, t } from '../../../base/l10n';
import {
  isNotSetUp,
  isUsable,
  type ModelOption,
  optionDetail,
  optionFor,
} from '../../../conversation/models/model-options';
import { modelIdentity, modelLabel, shownModelLabel, withChoice } from '../../../core/model-names';
import type { ModelChoice, ModelSettings } from '../../../core/ports/model';
import { localAddresses } from '../../../providers/openai/local-servers';
import { repliesFor } from '../../../providers/script/script';
import type { ModelAlternative } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import { showQuickPick } from '../ui/prompts';
import { alternativeModels, playAlternative } from './alternatives';
import { askBedrockModel } from './bedrock-steps';
import { testConnection } from './connection-test';
import { askAnthropicModel, askEndpointModel, askToForget } from './endpoint-steps';
import { ModelServices } from './model-services';
import { prepareModel } from './prepare-model';

/** Null is the agent file's own model; undefined means that none was chosen. */
type Picked = ModelChoice | 'play' | null | undefined;

interface Item extends vscode.QuickPickItem {
  pick?(): Promise<Picked> | Picked;
}

/** Resolves to whether a model was chosen. The agent file is not changed. */
export async function chooseModel(agent: AgentHandle, given?: ModelChoice | 'play'): Promise<boolean> {
  return applyChoice(agent, given ?? (await pickAmong(itemsFor(agent), t`Model for ${agent.name}`)));
}

/** When the model in use is not set up, asks for another, so that the question waits rather than fails. */
export async function chooseIfNotSetUp(agent: AgentHandle, question?: string): Promise<void> {
  const fileModel = await agent.fileModel();
  const inUse = withChoice(fileModel, agent.choice);
  if (!isNotSetUp(await agent.controller.obstacleTo(inUse))) return;
  const script = await agent.opened.script(undefined).catch(() => undefined);
  const isScripted = script && (question === undefined || repliesFor(script, question));
  const options = (await agent.opened.modelOptions(fileModel)).filter(
    ({ choice }) => choice.provider !== 'script' || isScripted,
  );
  const items = [
    ...alternativeModels(options, fileModel, inUse).map(alternativeItem),
    choiceItem(t`More models…`, 'ellipsis', () => pickAmong(itemsFor(agent), t`Model for ${agent.name}`)),
  ];
  if (!(await applyChoice(agent, await pickAmong(items, t`Choose a model`))))
    throw new UserError(t`Choose a model, then ask again.`);
}

async function pickAmong(items: Item[] | Promise<Item[]>, title: string): Promise<Picked> {
  const placeHolder = t`The choice is remembered. The agent file is not changed.`;
  return (await showQuickPick(items, { title, placeHolder }))?.pick?.();
}

async function applyChoice(agent: AgentHandle, choice: Picked): Promise<boolean> {
  if (choice === undefined) return false;
  if (choice !== 'play') {
    const services = ModelServices.current;
    // The row named the address, and it is one on this computer.
    if (choice?.baseUrl && localAddresses().includes(choice.baseUrl)) await services.endpoints.accept(choice.baseUrl);
    await prepareModel(agent, choice ?? undefined);
    if (choice) await services.remember(choice);
  }
  await agent.choose(choice);
  return true;
}

function alternativeItem({ label, detail, icon, choice }: ModelAlternative): Item {
  return { ...choiceItem(label, icon, async () => choice), detail };
}

async function itemsFor(agent: AgentHandle): Promise<Item[]> {
  const fileModel = await agent.fileModel();
  const inUse = withChoice(fileModel, agent.choice);
  const { endpoints } = ModelServices.current;
  const [models, editorModels] = await Promise.all([modelItems(agent, fileModel, inUse), editorItems(inUse)]);
  const connectionItems = [
    !['script', 'program'].includes(inUse.provider) &&
      actionItem(t`Test the connection`, 'pulse', () => testModelInUse(agent), modelLabel(inUse)),
    endpoints.addresses.length > 0 && actionItem(t`Forget an endpoint…`, 'trash', () => askToForget(endpoints)),
  ].filter((item) => item !== false);
  return [
    ...models,
    { ...alternativeItem(playAlternative()), iconPath: new vscode.ThemeIcon(agent.isPlaying ? 'check' : 'blank') },
    ...section(t`Set up`, [
      choiceItem(t`Another Bedrock model…`, 'cloud', () => askBedrockModel(agent, fileModel, inUse)),
      choiceItem(t`Anthropic…`, 'cloud', () => askAnthropicModel(agent, endpoints)),
      choiceItem(t`An OpenAI-compatible endpoint…`, 'plug', () => askEndpointModel(agent, endpoints)),
      choiceItem(t`A GGUF file on this computer…`, 'file', askGgufFile),
    ]),
    ...section(t`Connection`, connectionItems),
    // Last, because there can be dozens.
    ...section(
      t`The editor's models`,
      editorModels.filter((item) => !models.some(({ label }) => label === item.label)),
    ),
  ];
}

/** The file's model, the one in use, and those that can stand in with no set-up. */
async function modelItems(agent: AgentHandle, fileModel: ModelSettings, inUse: ModelSettings): Promise<Item[]> {
  const { controller } = agent;
  const [own, chosen, others] = await Promise.all([
    optionFor(fileModel, fileModel, controller),
    agent.choice && optionFor(agent.choice, fileModel, controller),
    agent.opened.modelOptions(fileModel),
  ]);
  const programs = (await agent.hasProgram()) ? [await optionFor({ provider: 'program' }, fileModel, controller)] : [];
  // It is listed even where it cannot run, to say how to get it.
  const embedded = others.find(({ choice }) => choice.provider === 'local');
  // Two options with one label can differ in their region, profile or address.
  const identity = ({ choice }: ModelOption): string => modelIdentity(withChoice(fileModel, choice));
  return [
    own,
    ...programs,
    ...(chosen ? [chosen] : []),
    ...others.filter((option) => isUsable(option) || option === embedded),
  ]
    .filter((option, index, all) => index === all.findIndex((other) => identity(other) === identity(option)))
    .map((option): Item => {
      const isInUse = !agent.isPlaying && identity(option) === modelIdentity(inUse);
      const place = [option.choice.profile, option.choice.region].filter(Boolean).join(' · ');
      return {
        label: shownModelLabel(withChoice(fileModel, option.choice)),
        iconPath: new vscode.ThemeIcon(isInUse ? 'check' : isUsable(option) ? 'blank' : 'warning'),
        description: option === own && fileModel.provider !== 'program' ? t`the agent file's` : place,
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

function choiceItem(label: string, icon: string, pick: () => Promise<Picked>): Item {
  return { label, iconPath: new vscode.ThemeIcon(icon), pick };
}

/** A row that chooses no model. */
function actionItem(label: string, icon: string, run: () => Promise<void>, description?: string): Item {
  return { ...choiceItem(label, icon, () => run().then(() => undefined)), description };
}

async function testModelInUse(agent: AgentHandle): Promise<void> {
  await prepareModel(agent, agent.choice);
  const { model } = (await agent.controller.agent(agent.runOptions())).setup;
  await testConnection(agent.controller, model);
  agent.recheckModel();
}

async function askGgufFile(): Promise<ModelChoice | undefined> {
  const kind = t`GGUF model`;
  const [file] = (await vscode.window.showOpenDialog({ title: t`Local model`, filters: { [kind]: ['gguf'] } })) ?? [];
  return file && { provider: 'local', id: file.fsPath };
}
