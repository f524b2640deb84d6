import * as vscode from 'vscode';
import { unappliedLabel, unappliedOf } from '../../conversation/apply/unapplied';
import type { EventOf } from '../../core/log/events';
import { turnsOf } from '../../core/log/fold';
import { stopIn, type Turn } from '../../core/log/turns';
import type { Conversation } from '../../core/ports/store';
import type { AgentHandle } from './agents/agent-handle';
import type { Agents } from './agents/agents';

interface Position {
  file?: string;
  /** Absent for a conversation that has not begun. */
  branch?: string;
  /** The selected place. Absent means the end of the branch. */
  key?: string;
  walking?: boolean;
}

/** The branch in focus, read from its log. */
export interface ShownBranch {
  agent: AgentHandle;
  branch: string;
  log: Conversation;
  turns: Turn[];
  isRunning: boolean;
  stop?: { key: string; hold: EventOf<'hold'> };
}

export function unappliedIn(shown: ShownBranch | undefined): string | undefined {
  const changes = shown && unappliedOf(shown.log.tree, shown.branch).changes;
  return changes && unappliedLabel(changes);
}

export type MoveOrigin = 'tree' | 'chat' | 'debugger' | 'command';

/** Which agent, branch and step every view shows. It is remembered across restarts. */
export class Focus {
  private position: Position;
  private isStepModeNew = false;
  private readonly moved = new vscode.EventEmitter<MoveOrigin>();
  readonly onDidMove = this.moved.event;

  constructor(
    private readonly agents: Agents,
    private readonly memory: vscode.Memento,
  ) {
    this.position = memory.get<Position>('focus', {});
    agents.onDidRename(({ agent, oldFile }) => {
      const { file, ...place } = this.position;
      if (file === oldFile) this.move(agent, place);
    });
  }

  get agent(): AgentHandle | undefined {
    return this.agents.find(this.position.file) ?? this.agents.all[0];
  }

  get branch(): string | undefined {
    return this.agents.find(this.position.file) && this.position.branch;
  }

  get key(): string | undefined {
    return this.branch && this.position.key;
  }

  get isWalking(): boolean {
    return this.key !== undefined && this.position.walking === true;
  }

  /** The agent whose file is being edited, else the one in focus. */
  get editedAgent(): AgentHandle | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return (uri?.scheme === 'file' ? this.agents.find(uri.fsPath) : undefined) ?? this.agent;
  }

  /** Step mode, if the user has set it since this was last asked. */
  takeNewStepMode(): boolean | undefined {
    const isNew = this.isStepModeNew;
    this.isStepModeNew = false;
    return isNew ? this.stepMode : undefined;
  }

  get stepMode(): boolean {
    return this.memory.get('stepMode', false);
  }

  async setStepMode(isOn: boolean): Promise<void> {
    this.isStepModeNew = true;
    await this.memory.update('stepMode', isOn);
    if (isOn) this.agent?.controller.pause(this.branch);
    this.moved.fire('chat');
  }

  move(agent: AgentHandle, to: Omit<Position, 'file'>, origin: MoveOrigin = 'command'): void {
    this.position = { file: agent.file, ...to };
    void this.memory.update('focus', this.position);
    void this.memory.update(`branch:${agent.file}`, to.branch);
    this.moved.fire(origin);
  }

  /** Goes back to the conversation that was last shown for an agent. */
  switchTo(agent: AgentHandle): void {
    if (agent !== this.agent) this.move(agent, { branch: this.lastBranchOf(agent) });
  }

  lastBranchOf(agent: AgentHandle): string | undefined {
    return this.memory.get<string>(`branch:${agent.file}`);
  }

  /** Undefined before the first question, and for a conversation that is gone or cannot be read. */
  async shownBranch(): Promise<ShownBranch | undefined> {
    const { agent, branch } = this;
    if (!agent || !branch) return undefined;
    const log = await agent.controller.find(branch).catch(() => undefined);
    if (!log?.tree.head(branch)) return undefined;
    const turns = turnsOf(log.tree, branch);
    const isRunning = agent.controller.live(branch) !== undefined;
    return { agent, branch, log, turns, isRunning, stop: isRunning ? undefined : stopIn(turns) };
  }
}
