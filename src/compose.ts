import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkAgent, loadAgent } from './agent-file/load';
import { loadScript } from './agent-file/load-script';
import type { ListTools } from './agent-file/resolve-tools';
import { inspectingSaved, savedDatabaseOf, savedServerOf } from './agent-file/saved-server';
import { UserError } from './base/errors';
import { t } from './base/l10n';
import type { Problem } from './base/problems';
import { Controller } from './conversation/controller';
import { type ModelOption, optionFor } from './conversation/models/model-options';
import type { AssembledAgent, OpenAgent } from './conversation/open-agent';
import type { ControllerPorts } from './conversation/ports';
import { prune } from './conversation/prune';
import type { Agent } from './core/agent';
import { type DataState, dataOn } from './core/log/data-state';
import { modelLabel } from './core/model-names';
import type { DatabaseSecrets } from './core/ports/database-logins';
import type { ModelChoice, Provider } from './core/ports/model';
import type { Store } from './core/ports/store';
import { Engines } from './data/engines';
import { PostgresEngine } from './data/postgres/engine';
import { cleanUpAfter } from './data/postgres/server/copy-servers';
import { SqliteEngine } from './data/sqlite/engine';
import { CaseEnvironment } from './features/cases/environment';
import { Launcher } from './program/launcher';
import { LocalModels } from './providers/local/models';
import { runningModels } from './providers/openai/local-servers';
import { createProviders } from './providers/providers';
import { ScriptProvider } from './providers/script/provider';
import type { Script } from './providers/script/script';
import type { Endpoints } from './providers/shared/accepted-endpoints';
import { FolderStore } from './store/folder-store';
import { MemoryStore } from './store/memory-store';
import type { CodeHosts } from './tools/code/code-hosts';
import { openCodeHosts } from './tools/kinds';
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
  /** Asked for a database's password or URL when nothing else gives it. */
  databaseSecrets?: DatabaseSecrets;
  /** Gets the problems of an agent that runs all the same, each time that its file is read. */
  onProblems?(problems: Problem[]): void;
  /** One validator for several agents, which then outlives each of them. */
  schemas?: WorkerSchemas;
  proxy?(): { url?: string; noProxy?: string[] } | undefined;
}

/** Where an open agent keeps what it writes. */
interface Storage {
  conversations: Store;
  snapshotFolder: string;
  promptCacheFolder?: string;
  isTemporary?: boolean;
}

/** An agent whose conversations and snapshots are kept in the .spotter folder beside its file. */
export function openAgent(path: string, host: Host): OpenAgent {
  const file = resolve(path);
  const store = new FolderStore(file);
  const { snapshotFolder, promptCacheFolder } = store;
  const { engines, ...assembled } = assembleAgent(file, host, {
    conversations: store,
    snapshotFolder,
    promptCacheFolder,
  });
  return {
    ...assembled,
    adopt: (oldFile) => store.adopt(oldFile),
    leftBehind: () => store.leftBehind(),
    inventory: () => store.inventory(),
    prune: (keep) => prune(file, store, engines, keep),
  };
}

/** What runs cases. Its agents keep their conversations in memory, and their snapshots in a folder of its own. */
export function openCaseEnvironment(host: Host): CaseEnvironment {
  const schemas = new WorkerSchemas(join(host.root, 'dist'));
  return new CaseEnvironment(
    schemas,
    (path, snapshotFolder) =>
      assembleAgent(
        resolve(path),
        { ...host, schemas },
        { conversations: new MemoryStore(), snapshotFolder, isTemporary: true },
      ),
    cleanUpAfter,
  );
}

function assembleAgent(file: string, host: Host, storage: Storage): AssembledAgent & { engines: Engines } {
  const { conversations, snapshotFolder, promptCacheFolder, isTemporary } = storage;
  const dist = join(host.root, 'dist');
  const postgres = new PostgresEngine({
    dist,
    snapshotFolder,
    agentFolder: dirname(file),
    secrets: host.databaseSecrets,
    isTemporary,
  });
  const database = new Engines({
    sqlite: new SqliteEngine({ dist, snapshotFolder }),
    postgres,
  });
  const schemas = host.schemas ?? new WorkerSchemas(dist);
  const localModels = new LocalModels();
  const script = (id: string | undefined): Promise<Script> => loadScript(file, id, schemas);
  const instanceMetadata = (): boolean =>
    process.env.SPOTTER_INSTANCE_METADATA === 'true' || (host.instanceMetadata?.() ?? false);
  const providers = createProviders({
    dist,
    instanceMetadata,
    proxy: host.proxy,
    endpoints: host.endpoints,
    editorModels: host.editorModels,
    baseFolder: dirname(file),
    models: localModels,
    host: host.kind,
    promptCacheFolder,
    loadScript: script,
  });
  const newCodeHosts = (): CodeHosts => openCodeHosts({ database, root: host.root, python: host.python });
  const code = newCodeHosts();
  const loadsUnderWay = new Set<CodeHosts>();
  const startingData = (source: Agent['database']) => async (): Promise<DataState> =>
    dataOn(await controller.takeSnapshot({ database: source }));
  const listTools: ListTools = (source, own) => code.list(source, startingData(own));
  const inspectTyped = inspectingSaved(file, database);
  const { sealer } = conversations;
  const ports: ControllerPorts = {
    async load() {
      const checked = await loadAgent(file, { database, schemas, listTools });
      if (checked.agent) host.onProblems?.(checked.problems);
      return checked;
    },
    store: conversations,
    database,
    providers: providers.byName,
    programs: new Launcher({ root: host.root, database, python: host.python, proxy: host.proxy, instanceMetadata }),
    tools: (agent) => new Toolbox({ database, schemas, code, sealer }, agent),
    now: () => performance.now(),
    wait: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => undefined),
  };
  const controller = new Controller(ports);
  const choices: ModelChoice[] = [
    { provider: 'bedrock' },
    { provider: 'anthropic' },
    ...localModels.catalogue.map(({ name }): ModelChoice => ({ provider: 'local', id: name })),
    { provider: 'script' },
  ];
  return {
    file,
    controller,
    engines: database,
    localModels,
    async loadOnce(data) {
      const ownCode = newCodeHosts();
      loadsUnderWay.add(ownCode);
      try {
        return await loadAgent(file, {
          schemas,
          database: { inspect: (own, lists) => database.inspect(data ?? own, lists) },
          listTools: (source, own) =>
            ownCode.list(source, startingData(own && data ? { name: own.name, apply: own.apply, ...data } : own)),
        });
      } finally {
        loadsUnderWay.delete(ownCode);
        await ownCode.dispose();
      }
    },
    savedDatabase: () => savedDatabaseOf(file),
    check: (text) =>
      checkAgent(file, text, {
        database: { inspect: inspectTyped },
        schemas,
        listTools: (source) => code.lastListed(source),
      }),
    inspectTyped,
    async databaseLogins(given) {
      const source = given ?? (await savedServerOf(file));
      if (source) return postgres.loginsOf(source);
      throw new UserError(t`This agent has no PostgreSQL database. Name one under "database", with "urlEnv" or "url".`);
    },
    openCaseRun({ agent, tools, script: call }) {
      const own = newCodeHosts();
      const trial = new Controller({
        ...ports,
        load: async () => ({ agent, problems: [] }),
        store: new MemoryStore(),
        providers: {
          ...providers.byName,
          ...(call && { script: Object.assign(new ScriptProvider(script), { call }) }),
        },
        tools: (each) => tools(new Toolbox({ database, schemas, code: own, sealer }, each)),
      });
      return { controller: trial, dispose: () => own.dispose() };
    },
    script,
    listProfiles: providers.listAwsProfiles,
    checkServer: providers.checkServer,
    async modelOptions(fileModel) {
      const [editors = [], running] = await Promise.all([host.editorChoices?.(), runningModels()]);
      const others = await Promise.all(
        [...editors, ...choices].map((choice) => optionFor(choice, fileModel, controller)),
      );
      const served = running.map((choice): ModelOption => ({ choice, label: modelLabel(choice), isRunning: true }));
      return [...served, ...others];
    },
    async dispose() {
      await controller.stopAll();
      const parts = [code, ...loadsUnderWay, database, providers, ...(host.schemas ? [] : [schemas])];
      await Promise.all(parts.map((part) => part.dispose()));
    },
  };
}
