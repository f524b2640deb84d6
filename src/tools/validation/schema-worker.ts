import '../../base/workers/worker-language';
import type { Json, JsonObject } from '../../base/json';
import type { Flaw } from '../../base/problems';
import { serve } from '../../base/workers/worker-server';
import { compile, quickCodeOf } from './schema-compiler';
import { describeErrors } from './schema-errors';
import { reviewSchema } from './schema-review';

const handlers = {
  compile: quickCodeOf,
  validate({ schema, value, noun }: { schema: JsonObject; value: Json; noun: string }): Flaw[] {
    const validate = compile(schema);
    return validate(value) ? [] : describeErrors(validate.errors ?? [], noun);
  },
  review: (schemas: JsonObject[]): Flaw[][] => schemas.map(reviewSchema),
};

export type SchemaApi = typeof handlers;

serve(handlers);
