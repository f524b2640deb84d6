import type { Agent, CheckedAgent } from '../core/agent';
import type { Engine } from '../core/ports/engine';
import type { Provider, ProviderName } from '../core/ports/model';
import type { Programs } from '../core/ports/program';
import type { Store } from '../core/ports/store';
import type { Tools } from '../core/ports/tools';

/** What the controller of one agent is built from. */
export interface ControllerPorts {
  /** Reads and checks the agent file as it is now. */
  load(): Promise<CheckedAgent>;
  store: Store;
  database: Engine;
  providers: Record<ProviderName, Provider>;
  programs: Programs;
  tools(agent: Agent): Tools;
  now(): number;
  wait(ms: number, signal: AbortSignal): Promise<void>;
}
