import type { Json, JsonObject } from '../../base/json';
import { memoByText } from '../../base/memo';
import type { Flaw, SchemaFlaw, SchemaToReview } from '../../base/problems';
import { serveThread } from '../../base/workers/server';
import { compile } from './schema-compiler';
import { describeErrors } from './schema-errors';
import { reviewSchema } from './schema-review';

/** The agent file is checked again for every question, and at every keystroke. */
const reviewText = memoByText(1000, (text) => reviewSchema(JSON.parse(text)));

const handlers = {
  compile: (schema: JsonObject): void => void compile(schema),
  validate({ schema, value, noun }: { schema: JsonObject; value: Json; noun: string }): Flaw[] {
    const validate = compile(schema);
    return validate(value) ? [] : describeErrors(validate.errors ?? [], noun);
  },
  review: (schemas: SchemaToReview[]): SchemaFlaw[][] => schemas.map((each) => reviewText(JSON.stringify(each))),
};

export type SchemaApi = typeof handlers;

serveThread(handlers);
