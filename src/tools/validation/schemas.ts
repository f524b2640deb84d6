import { join } from 'node:path';
import type { Json, JsonObject } from '../../base/json';
import type { Flaw, SchemaFlaw, SchemaLimits, Schemas, SchemaToReview } from '../../base/problems';
import { threadChannel } from '../../base/workers/channels';
import { RestartingClient } from '../../base/workers/restarting-client';
import type { SchemaApi } from './schema-worker';

/** ajv, in a worker: a schema's pattern can take for ever on the wrong text. */
export class WorkerSchemas implements Schemas {
  private readonly worker: RestartingClient<SchemaApi>;

  constructor(dist: string) {
    this.worker = new RestartingClient(threadChannel(join(dist, 'schema-worker.js')));
  }

  validate(schema: JsonObject, value: Json, noun: string, limits: SchemaLimits = {}): Promise<Flaw[]> {
    return this.worker.exclusive(async (ask) => {
      // Starting the worker and compiling do not count against a tool's time.
      await ask('compile', schema);
      return ask('validate', { schema, value, noun }, limits);
    }, limits.signal);
  }

  review(schemas: SchemaToReview[]): Promise<SchemaFlaw[][]> {
    return this.worker.ask('review', schemas);
  }

  dispose(): Promise<void> {
    return this.worker.dispose();
  }
}
