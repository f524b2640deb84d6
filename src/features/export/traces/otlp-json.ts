/** OTLP's JSON encoding of spans: ids in hex, enums as numbers, and 64-bit integers as text. */
import { createHash } from 'node:crypto';
import { version } from '../../../../package.json';

/** A number that is a double even when it is whole. */
export class Double {
  constructor(readonly value: number) {}
}

type Value = string | number | boolean | Double | string[];
export type Attributes = Record<string, Value | undefined>;

/** Times are in milliseconds since 1970. */
export interface SpanEvent {
  name: string;
  at: number;
  attributes: Attributes;
}

export interface Span {
  name: string;
  kind: 'internal' | 'client';
  /** `trace`, `key` and `parent` are unique texts, which are hashed into ids. */
  trace: string;
  key: string;
  parent?: string;
  start: number;
  end: number;
  attributes: Attributes;
  events?: SpanEvent[];
  error?: { type: string; message?: string };
}

/** One ExportTraceServiceRequest on one line, in pieces, since it may be long. Texts pass through `hide`. */
export function* encodeOtlpJson(
  service: string,
  spans: Iterable<Span>,
  hide: (text: string) => string,
): Generator<string> {
  const hidden = (key: string, value: unknown): unknown =>
    typeof value === 'string' && (key === 'stringValue' || key === 'message') ? hide(value) : value;
  const resource = JSON.stringify({ attributes: encodeAttributes({ 'service.name': service }) });
  yield `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":${JSON.stringify({ name: 'spotter', version })},"spans":[`;
  let separator = '';
  for (const span of spans) {
    yield separator + JSON.stringify(encodeSpan(span), hidden);
    separator = ',';
  }
  yield ']}]}]}\n';
}

function encodeSpan({ name, kind, trace, key, parent, start, end, attributes, events, error }: Span): object {
  const id = (text: string, bytes: number): string =>
    createHash('sha256')
      .update(`${trace} ${text}`)
      .digest('hex')
      .slice(0, bytes * 2);
  const nanoseconds = (ms: number): string => `${Math.round(ms)}000000`;
  return {
    traceId: id('', 16),
    spanId: id(key, 8),
    parentSpanId: parent && id(parent, 8),
    name: wellFormed(name),
    kind: kind === 'client' ? 3 : 1,
    startTimeUnixNano: nanoseconds(start),
    endTimeUnixNano: nanoseconds(end),
    attributes: encodeAttributes({ ...attributes, 'error.type': error?.type }),
    events: events?.map((each) => ({
      timeUnixNano: nanoseconds(each.at),
      name: each.name,
      attributes: encodeAttributes(each.attributes),
    })),
    status: error ? { code: 2, message: error.message && wellFormed(error.message) } : {},
  };
}

function encodeAttributes(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: encode(value) },
  );
}

function encode(value: Value): object {
  if (value instanceof Double) return { doubleValue: value.value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encode) } };
  if (typeof value === 'number') return { intValue: String(Math.round(value)) };
  return typeof value === 'string' ? { stringValue: wellFormed(value) } : { boolValue: value };
}

/** Protobuf refuses half of a surrogate pair, which a cut reply can end in. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}
