import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkAgent, loadAgent } from './agent-file/load';
import { loadScript } from './agent-file/load-script';
import type { ListTools } from './agent-file/resolve-tools';
import { Controller } from './conversation/controller';
import { type ModelOption, optionFor } from './conversation/model-options';
import type { ControllerPorts } from './conversation/ports';
import type { Agent, CheckedAgent } from './core/agent';
import { type ModelChoice, modelLabel } from './core/model-names';
import type { DatabaseSource, DataState } from './core/ports/database';
import type { ModelSettings, Provider } from './core/ports/model';
import { SqlDatabase } from './data/sqlite/sql-database';
import { Workshop } from './features/cases/workshop';
import { anthropic } from './providers/anthropic/service';
import { BedrockProvider } from './providers/bedrock/provider';
import type { Endpoints } from './providers/endpoints';
import { Fitted } from './providers/fitted';
import { HttpProvider, type ServerCheck } from './providers/http/provider';
import { LocalModels } from './providers/local/models';
import { LocalProvider } from './providers/local/provider';
import { runningModels } from './providers/openai/local-servers';
import { openAi } from './providers/openai/service';
import { ScriptProvider } from './providers/script/provider';
import type { Script } from './providers/script/script';
import { withoutEditor } from './providers/vscode-absent';
import { FolderStore, type LeftBehind } from './store/folder-store';
import { MemoryStore } from './store/memory-store';
import { CodeHosts } from './tools/code/code-hosts';
import { McpHost } from './tools/mcp/host';
import { ModuleHost } from './tools/module/host';
import { PythonHost } from './tools/python/host';
import { Toolbox } from './tools/toolbox';
import { WorkerSchemas } from './tools/validation/schemas';

export interface Host {
  kind: 'editor' | 'cli';
  /** The folder that holds `dist` and `resources`. */
  root: string;
  /** The host's own setting. SPOTTER_INSTANCE_METADATA turns the lookups on too. */
  instanceMetadata?(): boolean;
  /** The host's own choice of interpreter for Python tools. */
  python?(): string | undefined;
  /** The `vscode` provider, which the host owns. */
  editorModels?: Provider;
  /** The models last chosen in the editor, and the first of the editor's own. */
  editorChoices?(): Promise<ModelChoice[]>;
  endpoints?: Endpoints;
  /** One validator for several agents, which then outlives each of them. */
  schemas?: WorkerSchemas;
  proxy?(): { url?: string; noProxy?: string[] } | undefined;
}

/** One agent file with all its parts wired up. Workers, the SDK and the model start only when they are first used. */
export interface OpenAgent {
  file: string;
  controller: Controller;
  imageFolder: string;
  localModels: LocalModels;
  /** Checks text that has not been saved. It starts none of the user's code. */
  check(text: string): Promise<CheckedAgent>;
  /** Reads the file, and checks its SQL against other data than its own database. */
  loadOn(data: Omit<DatabaseSource, 'foreignKeys'>): Promise<CheckedAgent>;
  /** Ends the processes of the user's code. They start again when they are needed. */
  endCode(): Promise<void>;
  /** Tools whose code starts in new processes, so that it remembers nothing of another run. */
  freshTools(): Pick<ControllerPorts, 'tools'> & { dispose(): Promise<void> };
  script(id: string | undefined): Promise<Script>;
  /** The models that can stand in for the file's, each with what is in its way. */
  modelOptions(fileModel: ModelSettings): Promise<ModelOption[]>;
  /** The user's AWS profiles. */
  listProfiles(): Promise<string[]>;
  /** Tries a key on an `openai` or `anthropic` endpoint that the user is setting up. */
  checkServer(model: ModelSettings, key: string | undefined): Promise<ServerCheck>;
  /** Keeps the conversations of a file that has been renamed to this one. */
  adopt(oldFile: string): Promise<void>;
  /** Conversations that may be this agent's, if its file was renamed outside the editor. */
  leftBehind(): Promise<LeftBehind[]>;
  dispose(): Promise<void>;
}

/** What runs cases. Its agents keep their images in a folder of its own. */
export function openWorkshop(host: Host): Workshop {
  const schemas = new WorkerSchemas(join(host.root, 'dist'));
  return new Workshop(schemas, (file, images) => openAgent(file, { ...host, schemas }, images));
}

export function openAgent(path: string, host: Host, otherImageFolder?: string): OpenAgent {
  const file = resolve(path);
  const dist = join(host.root, 'dist');
  const store = new FolderStore(file);
  const imageFolder = otherImageFolder ?? store.imageFolder;
  const database = new SqlDatabase({ dist, imageFolder });
  const schemas = host.schemas ?? new WorkerSchemas(dist);
  const localModels = new LocalModels();
  const script = (id: string | undefined): Promise<Script> => loadScript(file, id, schemas);
  const instanceMetadata = (): boolean =>
    process.env.SPOTTER_INSTANCE_METADATA === 'true' || (host.instanceMetadata?.() ?? false);
  const bedrock = new BedrockProvider({ dist, instanceMetadata, proxy: host.proxy });
  const servers = {
    anthropic: new HttpProvider(anthropic, { dist, endpoints: host.endpoints }),
    openai: new HttpProvider(openAi, { dist, endpoints: host.endpoints }),
  };
  const providers = {
    bedrock: new Fitted(bedrock),
    anthropic: new Fitted(servers.anthropic),
    openai: new Fitted(servers.openai),
    vscode: host.editorModels ?? withoutEditor,
    local: new LocalProvider({
      dist,
      baseFolder: dirname(file),
      models: localModels,
      host: host.kind,
      readingFolder: otherImageFolder ? undefined : store.readingFolder,
    }),
    script: new ScriptProvider(script),
  };
  // Code that opens the database as it starts needs data before the agent file has been read to its end.
  let beingRead: Agent['database'];
  const startingData = async (): Promise<DataState> => ({
    image: (await controller.takeImage({ database: beingRead }))?.image ?? null,
    writes: [],
  });
  const listTools: ListTools = (source, itsDatabase) => {
    beingRead = itsDatabase;
    return code.list(source);
  };
  const newCodeHosts = (): CodeHosts =>
    new CodeHosts(
      {
        module: new ModuleHost({ dist, database }),
        python: new PythonHost({ resources: join(host.root, 'resources'), interpreter: host.python }),
        mcp: new McpHost({ dist }),
      },
      { database, root: host.root, startingData },
    );
  const conversations = otherImageFolder ? new MemoryStore() : store;
  const { sealer } = conversations;
  let code = newCodeHosts();
  const controller: Controller = new Controller({
    load: () => loadAgent(file, { database, schemas, listTools }),
    store: conversations,
    database,
    providers,
    tools: (agent) => new Toolbox({ database, schemas, code, sealer }, agent),
    now: () => performance.now(),
    wait: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => undefined),
  });
  const choices: ModelChoice[] = [
    { provider: 'bedrock' },
    { provider: 'anthropic' },
    ...localModels.catalogue.map(({ name }): ModelChoice => ({ provider: 'local', id: name })),
    { provider: 'script' },
  ];
  return {
    file,
    controller,
    imageFolder,
    localModels,
    loadOn: (data) =>
      loadAgent(file, {
        schemas,
        database: {
          inspect: (own, lists) => database.inspect({ foreignKeys: own?.foreignKeys ?? true, ...data }, lists),
        },
        listTools: (source, own) => listTools(source, own && { ...own, setup: undefined, ...data }),
      }),
    check: (text) => checkAgent(file, text, { database, schemas, listTools: (source) => code.remembered(source) }),
    async endCode() {
      const old = code;
      code = newCodeHosts();
      await old.dispose();
    },
    freshTools() {
      const own = newCodeHosts();
      return {
        tools: (agent) => new Toolbox({ database, schemas, code: own, sealer }, agent),
        dispose: () => own.dispose(),
      };
    },
    script,
    adopt: (oldFile) => store.adopt(oldFile),
    leftBehind: () => store.leftBehind(),
    listProfiles: () => bedrock.listProfiles(),
    checkServer: (model, key) => servers[model.provider === 'anthropic' ? 'anthropic' : 'openai'].check(model, key),
    async modelOptions(fileModel) {
      const [editors = [], running] = await Promise.all([host.editorChoices?.(), runningModels()]);
      const others = await Promise.all(
        [...editors, ...choices].map((choice) => optionFor(choice, fileModel, providers)),
      );
      const served = running.map((choice): ModelOption => ({ choice, label: modelLabel(choice), isRunning: true }));
      return [...served, ...others];
    },
    async dispose() {
      await controller.stopAll();
      const parts = [
        code,
        database,
        ...(host.schemas ? [] : [schemas]),
        bedrock,
        ...Object.values(servers),
        providers.local,
      ];
      await Promise.all(parts.map((part) => part.dispose()));
    },
  };
}
