import type { Agent, CheckedAgent } from '../core/agent';
import type { Login } from '../core/ports/database-logins';
import type { DatabaseSource, ServerSource } from '../core/ports/database-source';
import type { Engine } from '../core/ports/engine';
import type { ModelSettings, Provider } from '../core/ports/model';
import type { Tools } from '../core/ports/tools';
import type { LocalModels } from '../providers/local/models';
import type { Script } from '../providers/script/script';
import type { ServerCheck } from '../providers/shared/http/provider';
import type { LeftBehind } from '../store/folder-store';
import type { Inventory } from '../store/inventory';
import type { Controller } from './controller';
import type { ModelOption } from './models/model-options';
import type { Pruned } from './prune';

/** One agent file with all its parts wired up. Workers, the SDK and the model start only when they are first used. */
export interface AssembledAgent {
  file: string;
  controller: Controller;
  localModels: LocalModels;
  /** Checks text that has not been saved. It starts none of the user's code. */
  check(text: string): Promise<CheckedAgent>;
  /** For text that has not been saved. It reaches no server but the one that the saved file names. */
  inspectTyped: Engine['inspect'];
  /** The passwords and URLs that the host can keep for a database, by default the saved file's. */
  databaseLogins(source?: ServerSource): Promise<Login[]>;
  /**
   * Reads the file, and checks its SQL against `data`, or else its own database. The code that it starts to list its
   * tools has ended by the time it resolves.
   */
  loadOnce(data?: DatabaseSource): Promise<CheckedAgent>;
  /** The file's `database` entry, which is not opened. Undefined also when the file cannot be read. */
  savedDatabase(): Promise<Agent['database']>;
  /** Its conversations stay in memory, and its tools' code starts in new processes that remember no other run. */
  openCaseRun(parts: CaseRunParts): { controller: Controller; dispose(): Promise<void> };
  script(id: string | undefined): Promise<Script>;
  /** The models that can replace the file's, each with any obstacle to using it. */
  modelOptions(fileModel: ModelSettings): Promise<ModelOption[]>;
  /** The user's AWS profiles. */
  listProfiles(): Promise<string[]>;
  /** Tries a key on an `openai` or `anthropic` endpoint that the user is setting up. */
  checkServer(model: ModelSettings, key: string | undefined): Promise<ServerCheck>;
  dispose(): Promise<void>;
}

/** An agent whose conversations are the user's, and are kept on disk. */
export interface OpenAgent extends AssembledAgent {
  /** Keeps the conversations of a file that has been renamed to this one. */
  adopt(oldFile: string): Promise<void>;
  /** Conversations that may be this agent's, if its file was renamed outside the editor. */
  leftBehind(): Promise<LeftBehind[]>;
  /** The conversations and their sizes. It reads neither the agent file nor any database. */
  inventory(): Promise<Inventory>;
  /** Frees what no conversation needs, after deleting all but `keep` of them. The agent file may be broken. */
  prune(keep?: number): Promise<Pruned>;
}

/** What a case's run uses in place of the agent's own parts. */
export interface CaseRunParts {
  agent: Agent;
  tools(own: Tools): Tools;
  /** Replies in place of the script. */
  script?: Provider['call'];
}
