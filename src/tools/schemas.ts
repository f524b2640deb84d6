import { join } from 'node:path';
import type { Json, JsonObject } from '../core/json';
import type { Flaw, SchemaLimits, Schemas } from '../core/problems';
import { WorkerClient } from '../threads/worker-client';
import type { SchemaApi } from './schema-worker';

/** ajv, in a worker: a schema's pattern can take for ever on the wrong text. */
export class WorkerSchemas implements Schemas {
  private readonly worker: WorkerClient<SchemaApi>;
  private compiled = new WeakSet<JsonObject>();

  constructor(dist: string) {
    this.worker = new WorkerClient(join(dist, 'schema-worker.js'));
  }

  validate(schema: JsonObject, value: Json, noun: string, limits: SchemaLimits = {}): Promise<Flaw[]> {
    return this.worker.exclusive(async (ask) => {
      try {
        // Starting the worker and compiling do not count against a tool's time.
        if (!this.compiled.has(schema)) await ask('compile', schema);
        this.compiled.add(schema);
        return await ask('validate', { schema, value, noun }, limits);
      } catch (error) {
        this.compiled = new WeakSet();
        throw error;
      }
    }, limits.signal);
  }

  review(schemas: JsonObject[]): Promise<Flaw[][]> {
    return this.worker.ask('review', schemas);
  }

  dispose(): Promise<void> {
    return this.worker.dispose();
  }
}
