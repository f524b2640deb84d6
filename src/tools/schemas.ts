import { join } from 'node:path';
import type { Json, JsonObject } from '../core/json';
import type { Flaw, SchemaLimits, Schemas } from '../core/problems';
import { WorkerClient } from '../threads/worker-client';
import type { SchemaApi } from './schema-worker';

/** ajv, in a worker: a schema's pattern can take for ever on the wrong text. */
export class WorkerSchemas implements Schemas {
  private readonly worker: WorkerClient<SchemaApi>;
  private readonly compiledIn = new WeakMap<JsonObject, object | undefined>();

  constructor(dist: string) {
    this.worker = new WorkerClient(join(dist, 'schema-worker.js'));
  }

  validate(schema: JsonObject, value: Json, noun: string, limits: SchemaLimits = {}): Promise<Flaw[]> {
    return this.worker.exclusive(async (ask) => {
      // Starting the worker and compiling do not count against a tool's time.
      if (!this.worker.life || this.compiledIn.get(schema) !== this.worker.life) await ask('compile', schema);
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
