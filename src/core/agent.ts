import type { Problem } from '../base/problems';
import { type Context, mayWrite, type Setup } from './log/setup';
import type { DatabaseSource } from './ports/database-source';
import type { Program } from './ports/program';
import type { TableInfo } from './ports/table-info';
import type { FoundTool, ToolSource } from './ports/tool-host';

/** Where a tool comes from. It is not logged: a server's entry can hold secrets. */
export interface Origin {
  /** The index of its entry under `tools`. */
  entry: number;
  /** For code: its source, the name that it has there, and what else was found there. */
  code?: { source: ToolSource; name: string } & Pick<FoundTool, 'line' | 'framework' | 'takesNull'>;
}

/** An agent file, read and checked. */
export interface Agent {
  name: string;
  setup: Setup;
  context: Context;
  /** The file that the prompt was read from, as the agent file names it. */
  systemFile?: string;
  /** `name` is the path from the agent file's folder. */
  database?: DatabaseSource & {
    name: string;
    apply: 'manual' | 'auto';
    /** The file names none, and this is the one that its program last opened. */
    isFound?: true;
  };
  /** The user's own program, which takes the loop's place. Its requests say what its prompt and tools are. */
  program?: Program;
  origins: ReadonlyMap<string, Origin>;
  /** Offered in an empty chat. */
  questions: string[];
}

/** Such an agent needs no copy of a server's database. */
export function onlyReads({ setup, program }: Partial<Agent>): boolean {
  return setup !== undefined && !program && !setup.tools.some((tool) => tool.enabled && mayWrite(tool));
}

/** `agent` is absent when any problem is an error that costs more than one tool. */
export interface CheckedAgent {
  agent?: Agent;
  problems: Problem[];
  tables?: TableInfo[];
  /** The database's server could not be used, which may pass with no change to the file. */
  isServerFault?: true;
}
