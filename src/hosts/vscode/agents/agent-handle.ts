import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { databaseOf } from '../../../agent-file/database';
import { agentStem, maxFileBytes } from '../../../agent-file/names';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { messageOf, UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import { BadFile, errorsAmong, fileProblem } from '../../../base/problems';
import type { RunOptions } from '../../../conversation/commands';
import type { Controller } from '../../../conversation/controller';
import type { ModelOption } from '../../../conversation/models/model-options';
import type { OpenAgent } from '../../../conversation/open-agent';
import type { CheckedAgent } from '../../../core/agent';
import { conversationOf } from '../../../core/log/event-tree';
import { modelIdentity, parseModelChoice, withChoice } from '../../../core/model-names';
import { isServer } from '../../../core/ports/database-source';
import type { ModelChoice, ModelFailure, ModelSettings } from '../../../core/ports/model';
import { questionsOf } from '../../../providers/script/script';
import { ProgramRunner } from '../program/program-runner';
import { BackgroundLookup } from './background-lookup';

const patienceMs = 1500;

interface Preferences {
  /** Null is the file's own model, whatever the `spotter.model` setting says. */
  model?: ModelChoice | null;
  /** The branch that was shown when it was chosen. */
  chosenOn?: string;
  /** The user writes every reply, and no model is called. */
  isPlaying?: boolean;
  /** The identity of the file's own model, when the file was last read. */
  fileModel?: string;
  breakpoints?: string[];
}

/** What is known about the model in use. */
export interface ModelStatus {
  obstacle?: ModelFailure;
  /** The questions that a scripted model has replies for. */
  scripted?: string[];
}

/** One agent file in the editor: its controller, what its last check found, and the user's choices for it. */
export class AgentHandle {
  readonly uri: vscode.Uri;
  readonly controller: Controller;
  /** Used only if the file has a program. */
  readonly program: ProgramRunner;
  /** Shared with a running turn, so that a new breakpoint holds at once. */
  readonly breakpoints: Set<string>;
  /** What a debug session adds to every run. */
  debugOptions: RunOptions | undefined;
  private checking: Promise<CheckedAgent> | undefined;
  private overdue: Promise<CheckedAgent> | undefined;
  private lastCheck: CheckedAgent | undefined;
  private namesProgram: Promise<boolean> | undefined;
  private readonly statusLookup = new BackgroundLookup<ModelStatus>(() => this.onChange());
  private readonly optionsLookup = new BackgroundLookup<ModelOption[]>(() => this.onChange());
  private readings = { started: 0, applied: 0 };
  private readonly key: string;

  constructor(
    readonly opened: OpenAgent,
    private readonly memory: vscode.Memento,
    private readonly onChange: () => void,
  ) {
    this.uri = vscode.Uri.file(opened.file);
    this.controller = opened.controller;
    this.program = new ProgramRunner(this.name, this.controller, onChange);
    this.key = `agent:${opened.file}`;
    this.breakpoints = new Set(this.preferences.breakpoints);
  }

  get file(): string {
    return this.opened.file;
  }

  get name(): string {
    return agentStem(this.file);
  }

  get place(): string {
    const folder = vscode.workspace.getWorkspaceFolder(this.uri);
    return folder ? relative(folder.uri.fsPath, this.file) : this.file;
  }

  /** The saved file, checked once for each change. */
  checked(): Promise<CheckedAgent> {
    this.checking ??= this.read().catch((error: unknown) => ({ problems: [fileProblem(this.file, messageOf(error))] }));
    return this.checking;
  }

  /** For a view of conversations, which must not wait for a server that does not answer. It is told when it has. */
  checkedSoFar(): Promise<CheckedAgent> {
    const checking = this.checked();
    this.overdue ??= Promise.race([checking, sleep(patienceMs, undefined, { ref: false })]).then(async (found) => {
      if (found || !(await this.hasServer())) return checking;
      void checking.then(() => this.onChange());
      return this.lastCheck ?? { problems: [] };
    });
    return Promise.race([checking, this.overdue]);
  }

  /** A server can come back with no change to any file. */
  recheckServer(): void {
    if (this.lastCheck?.isServerFault) this.invalidate();
  }

  /** From the saved text alone, since a check may start the code of its tools, and a broken file gives no agent. */
  hasProgram(): Promise<boolean> {
    this.namesProgram ??= readTextFile(this.file, 'agent file', maxFileBytes)
      .then((text) => YamlSource.of(this.file, text).document.has('program'))
      .catch(() => false);
    return this.namesProgram;
  }

  /** The model that the file names now. After this, `choice` holds nothing that an edit has overruled. */
  async fileModel(): Promise<ModelSettings> {
    const { agent, problems } = await this.read();
    if (!agent) throw new BadFile(errorsAmong(problems));
    return agent.setup.model;
  }

  /** Drops a choice that the file has overruled, in case the file watcher has not reported the edit yet. */
  async dropOverruledChoice(): Promise<void> {
    if (this.preferences.model || this.isPlaying) await this.read().catch(() => undefined);
  }

  /** The file, or something beside it, may have changed. */
  invalidate(): void {
    this.checking = undefined;
    this.overdue = undefined;
    this.namesProgram = undefined;
    this.recheckModel();
  }

  recheckModel(): void {
    this.statusLookup.markStale();
    this.optionsLookup.markStale();
    this.onChange();
  }

  /** The model chosen in place of the file's: in the picker, else by the `spotter.model` setting. */
  get choice(): ModelChoice | undefined {
    const chosen = this.chosen();
    return chosen instanceof UserError ? undefined : chosen;
  }

  get isPlaying(): boolean {
    return this.preferences.isPlaying ?? false;
  }

  get settingProblem(): string | undefined {
    const chosen = this.chosen();
    return chosen instanceof UserError ? chosen.message : undefined;
  }

  /** A setting that names no model stops the run, or the file's model would be used in silence. */
  runOptions(): RunOptions {
    const model = this.chosen();
    if (model instanceof UserError) throw model;
    // Looked up at each stop, so that a session can begin and end while a turn runs.
    const breaksAt: RunOptions['breaksAt'] = (stop, state) =>
      (stop.at === 'model' && this.isPlaying) || (this.debugOptions?.breaksAt?.(stop, state) ?? false);
    return { ...this.debugOptions, model, breakpoints: this.breakpoints, breaksAt };
  }

  /** Returns the function that takes them away again. */
  addDebugOptions(options: RunOptions): () => void {
    this.debugOptions = options;
    return () => {
      if (this.debugOptions !== options) return;
      this.debugOptions = undefined;
      this.onChange();
    };
  }

  async choose(model: ModelChoice | null | 'play'): Promise<void> {
    // Read first, so that an earlier edit of the file's model does not overrule this choice.
    await this.read().catch(() => undefined);
    return this.save(
      model === 'play'
        ? { isPlaying: true }
        : { model, isPlaying: false, chosenOn: this.memory.get(`branch:${this.file}`) },
    );
  }

  wasChosenIn(conversation: string): boolean {
    return conversationOf(this.preferences.chosenOn ?? '') === conversation;
  }

  /** Takes over the conversations and the choices of a file that has been renamed to this one. */
  async adopt(oldFile: string): Promise<void> {
    const old = this.memory.get<Preferences>(`agent:${oldFile}`, {});
    for (const tool of old.breakpoints ?? []) this.breakpoints.add(tool);
    await this.save(old);
    await this.opened.adopt(oldFile);
  }

  toggleBreakpoint(tool: string): Promise<void> {
    if (!this.breakpoints.delete(tool)) this.breakpoints.add(tool);
    return this.save({ breakpoints: [...this.breakpoints] });
  }

  /** Finding credentials can take seconds, so this answers with what is known, and reports a change later. */
  modelStatus(fileModel: ModelSettings): ModelStatus | undefined {
    const model = withChoice(fileModel, this.choice);
    return this.statusLookup.get(() => this.findStatus(model), JSON.stringify(model));
  }

  /** The models that could be used instead. Local servers are asked, so it is called only when one is needed. */
  otherModels(fileModel: ModelSettings): ModelOption[] | undefined {
    return this.optionsLookup.get(() => this.opened.modelOptions(fileModel));
  }

  /** Naming another model in the file is a choice too, and the later one wins. */
  private async read(): Promise<CheckedAgent> {
    const reading = ++this.readings.started;
    const checked = await this.controller.check();
    this.lastCheck = checked;
    if (!checked.agent || reading < this.readings.applied) return checked;
    this.readings.applied = reading;
    const fileModel = modelIdentity(checked.agent.setup.model);
    const { fileModel: earlier, model, isPlaying } = this.preferences;
    const isOverruled = earlier !== undefined && (model || isPlaying);
    if (fileModel !== earlier) void this.save({ fileModel, ...(isOverruled && { model: null, isPlaying: false }) });
    return checked;
  }

  private hasServer(): Promise<boolean> {
    return readTextFile(this.file, 'agent file', maxFileBytes)
      .then((text) => isServer(databaseOf(this.file, YamlSource.of(this.file, text).document.toJS())))
      .catch(() => false);
  }

  private async findStatus(model: ModelSettings): Promise<ModelStatus> {
    const [obstacle, script] = await Promise.all([
      this.controller.obstacleTo(model),
      model.provider === 'script' ? this.opened.script(model.id).catch(() => undefined) : undefined,
    ]);
    return { obstacle, scripted: script && questionsOf(script) };
  }

  private chosen(): ModelChoice | UserError | undefined {
    const { model } = this.preferences;
    if (model !== undefined) return model ?? undefined;
    const setting = vscode.workspace.getConfiguration('spotter', this.uri).get('model', '').trim();
    try {
      return setting ? parseModelChoice(setting) : undefined;
    } catch (error) {
      return new UserError(t`The setting spotter.model is wrong. ${messageOf(error)}`);
    }
  }

  private get preferences(): Preferences {
    return this.memory.get<Preferences>(this.key, {});
  }

  private async save(change: Preferences): Promise<void> {
    await this.memory.update(this.key, { ...this.preferences, ...change });
    this.onChange();
  }
}
