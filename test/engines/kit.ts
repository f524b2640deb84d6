import type fc from 'fast-check';
import type { DataState } from '../../src/core/log/data-state';
import type { DatabaseSource } from '../../src/core/ports/database-source';
import type { Engine } from '../../src/core/ports/engine';

/** What the suites in this folder need to know of an engine. test/database and test/postgres each run them. */
export interface EngineKit {
  /** Each is what another process would have, on the same snapshots. */
  open(): Engine;
  /** A user's database, and a way to use it as another program does. Rows come as text. */
  create(script: string): Promise<{ source: DatabaseSource; sql(text: string): Promise<(string | null)[][]> }>;
  /** Why apply cannot be tried here, if it cannot. */
  noApply?: string;
  sql: {
    /** The type of a key that the database numbers, and never reuses. */
    id: string;
    random: string;
    endless: string;
    trigger(name: string, event: string, statement: string): string;
  };
}

/** Random schemas and jobs, and a plain database that runs them with no help from Spotter. */
export interface RewindKit<Plain> {
  schemas: fc.Arbitrary<string>;
  jobs: fc.Arbitrary<string[]>;
  runs: number;
  /** What must have come up at least once, besides each kind of action. */
  mustSee: string[];
  start(schema: string): Promise<Plain>;
  /** Undefined when the job fails. */
  run(plain: Plain, statements: string[]): Promise<Plain | undefined>;
  expectSame(engine: Engine, state: DataState, plain: Plain): Promise<void>;
}
