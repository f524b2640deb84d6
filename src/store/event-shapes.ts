import { isObject, own } from '../base/json';
import type { Outcome } from '../core/log/calls';
import type { LogEvent } from '../core/log/events';

type Shape = (value: unknown) => boolean;

const text: Shape = (value) => typeof value === 'string';
const number: Shape = (value) => typeof value === 'number';
const present: Shape = (value) => value !== undefined;

function optional(shape: Shape): Shape {
  return (value) => value === undefined || shape(value);
}

function either(...shapes: Shape[]): Shape {
  return (value) => shapes.some((shape) => shape(value));
}

function oneOf(...values: unknown[]): Shape {
  return (value) => values.includes(value);
}

function list(shape: Shape): Shape {
  return (value) => Array.isArray(value) && value.every(shape);
}

function valuesOf(shape: Shape): Shape {
  return (value) => isObject(value) && Object.values(value).every(shape);
}

/** Other keys are let through. */
function fields(shapes: Record<string, Shape>): Shape {
  const entries = Object.entries(shapes);
  return (value) => isObject(value) && entries.every(([key, shape]) => shape(value[key]));
}

const maybeText = optional(text);
const texts = list(text);
const cell: Shape = (value) =>
  isObject(value)
    ? text(value.integer ?? value.real ?? value.blob ?? value.text)
    : value === null || text(value) || number(value);
const cells = list(cell);
const rowChange = fields({ key: cells, before: optional(cells), after: optional(cells) });
const changes = fields({
  tables: list(fields({ table: text, columns: texts, rows: list(rowChange), secret: optional(texts) })),
  image: maybeText,
  unlisted: optional(texts),
  schema: optional(list(fields({ type: text, name: text, before: maybeText, after: maybeText }))),
});

const outcomes: Outcome[] = [
  'unknown_tool',
  'disabled',
  'invalid_input',
  'unauthenticated',
  'unauthorized',
  'denied',
  'failed',
  'timeout',
  'cancelled',
  'invalid_output',
  'empty',
  'ok',
];
const check = fields({
  name: oneOf('exists', 'enabled', 'input', 'authenticated', 'authorized', 'approved', 'ran', 'output'),
  state: oneOf('passed', 'failed', 'pending', 'not_needed'),
  note: maybeText,
});
const broken = fields({ json: text, error: text });
const callFields = { toolUseId: text, name: text, input: present, broken: optional(broken) };
const call = fields(callFields);
const record = fields({
  ...callFields,
  outcome: oneOf(...outcomes),
  text,
  checks: list(check),
  ms: optional(number),
  sql: optional(fields({ statements: texts, parameters: valuesOf(cell) })),
  rows: optional(fields({ columns: texts, rows: list(cells) })),
  changes: optional(changes),
  cut: maybeText,
  log: maybeText,
  trace: optional(list(fields({ sql: text, parameters: valuesOf(cell) }))),
  sealed: maybeText,
  note: maybeText,
  returned: maybeText,
});

const block = either(
  fields({ text }),
  fields({ toolUse: call }),
  fields({ reasoningContent: either(fields({ reasoningText: fields({ text }) }), fields({ redactedContent: text })) }),
);
const maybeNumber = optional(number);
const usage = optional(
  fields({ inputTokens: number, outputTokens: number, cacheReadTokens: maybeNumber, cacheWriteTokens: maybeNumber }),
);

const toolFields = { name: text, description: maybeText, input: isObject, authorize: optional(fields({ sql: text })) };
const tool = either(
  fields({ ...toolFields, kind: oneOf('sql'), sql: texts, result: maybeText }),
  fields({ ...toolFields, kind: oneOf('schema', 'query', 'module', 'python', 'mcp') }),
);
const setup = fields({
  system: maybeText,
  model: fields({ provider: text, id: maybeText }),
  toolChoice: either(text, fields({ tool: text })),
  limits: valuesOf(number),
  tools: list(tool),
  context: optional(fields({})),
  given: optional(list(text)),
});

/** What each kind of event needs for the fold and the views to get past it. */
const shapes: Record<LogEvent['type'], Shape> = {
  start: fields({ data: either(oneOf(null), fields({ image: text })), database: maybeText, now: maybeText }),
  setup: fields({ setup }),
  question: fields({ text, redo: optional(texts), now: maybeText }),
  request: fields({ frame: optional(isObject), kept: number, added: Array.isArray, omitted: optional(texts) }),
  reply: fields({
    content: list(block),
    stopReason: text,
    usage,
    ms: number,
    sent: optional(valuesOf(number)),
    broken: optional(valuesOf(broken)),
    discarded: maybeText,
    author: optional(oneOf('user', 'import')),
    client: maybeText,
  }),
  result: fields({ call: record }),
  running: fields({ call }),
  applying: fields({ steps: texts }),
  applied: fields({ steps: texts, rows: number }),
  retry: fields({ message: text, attempt: number, of: number, waitMs: number }),
  summary: fields({ from: text, text, turns: number, usage, ms: number }),
  trim: fields({ from: text, turns: number }),
  hold: fields({
    stop: either(
      fields({ at: oneOf('model') }),
      fields({ at: oneOf('call'), call }),
      fields({ at: oneOf('approval', 'result'), call: record }),
    ),
  }),
  ending: fields({
    status: oneOf('answered', 'cut_off', 'blocked', 'limit', 'cancelled', 'failed'),
    message: maybeText,
    partial: maybeText,
  }),
  resume: present,
  rerun: fields({ step: text }),
  withdrawn: fields({ step: text }),
  title: fields({ title: text }),
};

const isPlaced = fields({ id: text, branch: text, at: text, parent: either(text, oneOf(null)), type: text });

export function isEvent(value: unknown): value is LogEvent {
  return isPlaced(value) && own(shapes, (value as LogEvent).type)?.(value) === true;
}
