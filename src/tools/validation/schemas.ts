import { join } from 'node:path';
import type { Json, JsonObject } from '../../base/json';
import type { Flaw, SchemaLimits, Schemas } from '../../base/problems';
import { WorkerClient } from '../../base/workers/worker-client';
import { type QuickCheck, quickCheckFrom } from './quick-check';
import type { SchemaApi } from './schema-worker';

const mostQuickChecks = 200;

/** ajv, in a worker: a schema's pattern can take for ever on the wrong text. */
export class WorkerSchemas implements Schemas {
  private readonly worker: WorkerClient<SchemaApi>;
  private readonly compiledIn = new WeakMap<JsonObject, object | undefined>();
  /** By the schema's text, since each question reads the agent file again. */
  private readonly quickChecks = new Map<string, QuickCheck>();

  constructor(dist: string) {
    this.worker = new WorkerClient(join(dist, 'schema-worker.js'));
  }

  async validate(schema: JsonObject, value: Json, noun: string, limits: SchemaLimits = {}): Promise<Flaw[]> {
    const text = JSON.stringify(schema);
    if (!limits.signal?.aborted && this.quickChecks.get(text)?.(value)) return [];
    return this.worker.exclusive(async (ask) => {
      // Starting the worker and compiling do not count against a tool's time.
      if (!this.worker.life || this.compiledIn.get(schema) !== this.worker.life) {
        const code = await ask('compile', schema);
        if (this.quickChecks.size >= mostQuickChecks) this.quickChecks.clear();
        if (code) this.quickChecks.set(text, quickCheckFrom(code));
      }
      this.compiledIn.set(schema, this.worker.life);
      return ask('validate', { schema, value, noun }, limits);
    }, limits.signal);
  }

  review(schemas: JsonObject[]): Promise<Flaw[][]> {
    return this.worker.ask('review', schemas);
  }

  dispose(): Promise<void> {
    return this.worker.dispose();
  }
}
