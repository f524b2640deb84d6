import { join } from 'node:path';
import type { Json, JsonObject } from '../base/json';
import { BadFile, errorsAmong } from '../base/problems';
import type { Agent, CheckedAgent } from '../core/agent';
import type { Call } from '../core/log/calls';
import { conversationOf, type EventTree } from '../core/log/event-tree';
import type { LogEvent } from '../core/log/events';
import { fold } from '../core/log/fold';
import { bodyOf } from '../core/log/sent-request';
import type { ContextValues, SetValues } from '../core/log/set-values';
import { findTool, type Setup } from '../core/log/setup';
import { type AskOptions, askModel, type ModelAnswer } from '../core/loop/ask-model';
import { buildRequest } from '../core/loop/request';
import { sameService, withChoice } from '../core/model-names';
import type { DataQueries, Refusal } from '../core/ports/engine';
import type { ModelChoice, ModelFailure, ModelRequest, ModelSettings } from '../core/ports/model';
import type { Conversation } from '../core/ports/store';
import { contextInForce } from '../data/context-values';
import { conflictsNow } from './apply/apply';
import { hasFileChanged } from './apply/unapplied';
import { dataAfter } from './branch-data';
import type { Command, RunOptions } from './commands';
import { requireKnownNames, withContext } from './given-context';
import { type Listed, listConversations, requireBranch } from './lookup';
import { setupBefore, targetOf } from './opening';
import type { ControllerPorts } from './ports';

/** The half of the controller that changes no log and none of the user's data. */
export class Queries {
  constructor(protected readonly ports: ControllerPorts) {}

  /** Reads any state of the data, and tries SQL on it. */
  get data(): DataQueries {
    return this.ports.database;
  }

  /** The agent file as it is now, with its problems. */
  async check(): Promise<CheckedAgent> {
    const checked = await this.ports.load();
    const { agent } = checked;
    const name = agent?.program && !agent.database && (await this.ports.store.foundDatabase());
    if (!agent?.program || !name) return checked;
    const path = join(agent.program.folder, name);
    return {
      ...checked,
      agent: { ...agent, database: { path, name, apply: 'manual', foreignKeys: true, isFound: true } },
    };
  }

  /** The agent, or throws the file's errors. Nothing runs while the file is broken, not even an older version of it. */
  async agent({ model, context }: RunOptions = {}): Promise<Agent> {
    const { agent, problems } = await this.check();
    if (!agent) throw new BadFile(errorsAmong(problems));
    requireKnownNames(agent, context);
    const settings = withChoice(agent.setup.model, model);
    // The choice is recorded only if it names another service. A script counts as one only for a program, whose
    // rerun would otherwise go to its real service.
    const recordsChoice =
      !sameService(settings, agent.setup.model) && (settings.provider !== 'script' || agent.program);
    return withContext(
      { ...agent, setup: { ...agent.setup, model: settings, ...(recordsChoice && { chosen: model }) } },
      context,
    );
  }

  /** The context in force where these values had been set. */
  contextWith(setValues: SetValues, base: ContextValues = {}): ContextValues {
    return contextInForce(base, setValues, this.ports.store.sealer);
  }

  /** Newest first. */
  list(): Promise<Listed[]> {
    return listConversations(this.ports.store);
  }

  /** The ids of the conversations, with none of them read. */
  ids(): Promise<string[]> {
    return this.ports.store.ids();
  }

  /** The conversation that a branch, a step or a stop belongs to. */
  async find(id: string | undefined): Promise<Conversation | undefined> {
    return id ? this.ports.store.open(conversationOf(id)) : undefined;
  }

  /** The same for a branch that must exist. */
  async open(branch: string): Promise<Conversation> {
    return requireBranch(await this.find(branch), branch);
  }

  /** Whether the user's file holds anything that the branch does not know of. */
  hasFileChanged(tree: EventTree, branch: string, agent: Agent): Promise<boolean> {
    return hasFileChanged(tree, branch, agent, this.ports.database);
  }

  /** The conflicts that an apply would have now. */
  async conflictsNow(branch: string): Promise<Refusal | undefined> {
    const [agent, log] = await Promise.all([this.agent(), this.open(branch)]);
    return conflictsNow({ log, branch, agent, ports: this.ports });
  }

  /** Writes a branch's data as a new database file. */
  async saveAs(branch: string, path: string): Promise<void> {
    await this.data.saveAs(dataAfter((await this.open(branch)).tree.path(branch)), path);
  }

  /** Throws an error that names the remedy, if the engine cannot apply on this computer. */
  requireApply({ database }: Agent): void {
    this.ports.database.requireApply(database);
  }

  /** Why a user's arguments for a tool are invalid, worded for that user; undefined when they are valid. */
  async inputProblem(call: Call, recorded?: Setup): Promise<string | undefined> {
    const agent = await this.agent();
    // A program's tools are known only from its requests.
    const tool = findTool(agent.program ? recorded : agent.setup, call.name);
    return tool && this.ports.tools(agent).inputProblem(tool, call, agent.setup);
  }

  /** The model that a command would ask. A branch keeps the service that was chosen for it, until another is chosen. */
  async modelChoiceFor(command: Command, { model }: RunOptions): Promise<ModelChoice | undefined> {
    if (model) return model;
    const log = await this.find(targetOf(command));
    return log && setupBefore(command, log.tree)?.chosen;
  }

  /** Why this model cannot be used now, or undefined when it can. */
  obstacleTo(model: ModelSettings): Promise<ModelFailure | undefined> {
    return this.ports.providers[model.provider].obstacle(model);
  }

  /** A request in its provider's wire format. Nothing is sent. */
  wire(request: ModelRequest): JsonObject {
    return this.ports.providers[request.model.provider].wire(request);
  }

  /** The request of a model call, as it was sent. Where the log has none, it is the one that would be sent today. */
  requestOf(tree: EventTree, event: LogEvent): Json {
    const path = tree.pathTo(event).slice(0, event.type === 'request' ? undefined : -1);
    const state = fold(path);
    if (path.at(-1)?.type === 'request') return bodyOf(state.sent);
    return state.setup ? this.wire(buildRequest(state, state.setup)) : null;
  }

  /** A model call that no conversation records. */
  askModel(request: ModelRequest, options: AskOptions): Promise<ModelAnswer> {
    return askModel(request, this.ports, options);
  }
}
