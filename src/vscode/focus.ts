import * as vscode from 'vscode';
import { stopIn, storyOf, type TurnStory } from '../conversation/views/story';
import { conversationOf } from '../core/event-tree';
import type { EventOf } from '../core/events';
import type { ConversationLog } from '../core/store';
import type { AgentHandle } from './agent-handle';
import type { Agents } from './agents';

interface Position {
  file?: string;
  /** Absent for a conversation that has not begun. */
  branch?: string;
  /** The selected place. Absent means the end of the branch. */
  key?: string;
  walking?: boolean;
}

/** The branch in focus, read from its log. */
export interface Shown {
  agent: AgentHandle;
  branch: string;
  log: ConversationLog;
  turns: TurnStory[];
  isRunning: boolean;
  stop?: { key: string; hold: EventOf<'hold'> };
}

export type Origin = 'tree' | 'chat' | 'command';

/** Which agent, branch and step every view shows. It is remembered across restarts. */
export class Focus {
  private position: Position;
  private readonly moved = new vscode.EventEmitter<Origin>();
  readonly onDidMove = this.moved.event;

  constructor(
    private readonly agents: Agents,
    private readonly memory: vscode.Memento,
  ) {
    this.position = memory.get<Position>('focus', {});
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

  get stepMode(): boolean {
    return this.memory.get('stepMode', false);
  }

  async setStepMode(isOn: boolean): Promise<void> {
    await this.memory.update('stepMode', isOn);
    if (isOn) this.agent?.controller.pause(this.branch);
    this.moved.fire('chat');
  }

  move(agent: AgentHandle, to: Omit<Position, 'file'>, origin: Origin = 'command'): void {
    this.position = { file: agent.file, ...to };
    void this.memory.update('focus', this.position);
    this.moved.fire(origin);
  }

  /** Undefined before the first question, and for a conversation that is gone or cannot be read. */
  async shown(): Promise<Shown | undefined> {
    const { agent, branch } = this;
    if (!agent || !branch) return undefined;
    const log = await agent.controller.ports.store.open(conversationOf(branch)).catch(() => undefined);
    if (!log?.tree.head(branch)) return undefined;
    const turns = storyOf(log.tree, branch);
    const isRunning = agent.controller.live(branch) !== undefined;
    return { agent, branch, log, turns, isRunning, stop: isRunning ? undefined : stopIn(turns) };
  }
}
