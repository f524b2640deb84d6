import type { Json, JsonObject } from '../../base/json';
import type { Flaw } from '../../base/problems';
import { serveThread } from '../../base/workers/server';
import { compile } from './schema-compiler';
import { describeErrors } from './schema-errors';
import { reviewSchema } from './schema-review';

const handlers = {
  compile: (schema: JsonObject): void => void compile(schema),
  validate({ schema, value, noun }: { schema: JsonObject; value: Json; noun: string }): Flaw[] {
    const validate = compile(schema);
    return validate(value) ? [] : describeErrors(validate.errors ?? [], noun);
  },
  review: (schemas: JsonObject[]): Flaw[][] => schemas.map(reviewSchema),
};

export type SchemaApi = typeof handlers;

serveThread(handlers);
