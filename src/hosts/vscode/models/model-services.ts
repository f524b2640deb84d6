import * as vscode from 'vscode';
import { sameJson } from '../../../base/json';
import type { Host } from '../../../compose';
import type { ModelChoice } from '../../../core/ports/model';
import { type ChatModel, nameOf } from '../../../providers/vscode/chat-model';
import { EditorProvider } from '../../../providers/vscode/provider';
import { listChatModels } from './chat-models';
import { EndpointStore } from './endpoint-store';

/** Copilot alone has dozens. The picker lists them all. */
const mostOfferedInChat = 2;
const mostRemembered = 10;
const choicesKey = 'chosenModels';

let started: ModelServices | undefined;

/** What belongs to the user rather than to one agent: the editor's models, the accepted endpoints and the proxy. */
export class ModelServices {
  readonly endpoints: EndpointStore;
  private readonly provider: EditorProvider;
  private readonly memory: vscode.Memento;

  private constructor({ globalState, secrets, languageModelAccessInformation }: vscode.ExtensionContext) {
    this.endpoints = new EndpointStore(globalState, secrets);
    this.memory = globalState;
    this.provider = new EditorProvider(() => listChatModels(languageModelAccessInformation));
  }

  static start(context: vscode.ExtensionContext): ModelServices {
    started = new ModelServices(context);
    return started;
  }

  static get current(): ModelServices {
    if (!started) throw new Error('The extension has not been activated.');
    return started;
  }

  get host(): Pick<Host, 'editorModels' | 'editorChoices' | 'endpoints' | 'proxy'> {
    return {
      editorModels: this.provider,
      editorChoices: async () => [
        ...this.choices,
        ...(await this.editorModels()).slice(0, mostOfferedInChat).map(({ choice }) => choice),
      ],
      endpoints: this.endpoints,
      proxy: editorProxy,
    };
  }

  /** The models that were last chosen, for any agent and in any window. The newest is first. */
  get choices(): ModelChoice[] {
    return this.memory.get(choicesKey, []);
  }

  async remember(choice: ModelChoice): Promise<void> {
    if (choice.provider === 'script' || choice.provider === 'program') return;
    const others = this.choices.filter((other) => !sameJson(other, choice));
    await this.memory.update(choicesKey, [choice, ...others].slice(0, mostRemembered));
  }

  /** A list that fails is empty here, so that the other providers are still offered. `obstacle` gives the reason. */
  async editorModels(): Promise<{ model: ChatModel; choice: ModelChoice }[]> {
    const models = await this.provider.models().catch((): ChatModel[] => []);
    return models.map((model) => ({ model, choice: { provider: 'vscode', id: nameOf(model, models) } }));
  }

  /** A model may have become usable, or stopped being so. */
  onDidChange(listener: () => void): vscode.Disposable {
    return vscode.Disposable.from(this.endpoints.onDidChange(listener), vscode.lm.onDidChangeChatModels(listener));
  }
}

/** The user's own values only: a workspace that could name a proxy would get every request, and its key. */
function editorProxy(): { url?: string; noProxy?: string[] } | undefined {
  const http = vscode.workspace.getConfiguration('http');
  const url = http.inspect<string>('proxy')?.globalValue?.trim() || undefined;
  const noProxy = http.inspect<string[]>('noProxy')?.globalValue;
  return url || noProxy?.length ? { url, noProxy } : undefined;
}
