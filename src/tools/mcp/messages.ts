/*
 * The SDK drops a whole message over one field that is null or unknown, even the result of a tool that has run.
 * So it gets each message with only what it needs, and a result passes through it as text.
 */
import { ErrorCode, type JSONRPCMessage, type Result } from '@modelcontextprotocol/sdk/types.js';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isObject, type Json, type JsonObject, nestsDeeperThan, objectIn, parseJson } from '../../base/json';
import { markBigIntegers, plainText } from './big-integers';

const maxDepth = 1000;

/** The messages in a text, which may be a batch. None if it is not JSON-RPC. */
export function readMessages(text: string): JSONRPCMessage[] {
  return [parseJson(markBigIntegers(text))].flat().flatMap((value) => {
    if (!isObject(value)) return [];
    // Writing it again would overflow the stack.
    const isTooDeep = nestsDeeperThan(value, maxDepth);
    return forSdk(isTooDeep ? { id: value.id ?? null, error: `The answer nests over ${maxDepth} deep` } : value) ?? [];
  });
}

/** The result as the server wrote it, with its big integers marked. */
export function resultOf({ json }: Result, reviver?: (key: string, value: Json) => Json | undefined): Json {
  return JSON.parse(String(json), reviver);
}

/** The same for the text of a response over HTTP. */
export function readableBody(body: ReadableStream, contentType: string): ReadableStream {
  const text = body.pipeThrough(new TextDecoderStream());
  const rewritten = /event-stream/i.test(contentType) ? rewriteEvents(text) : text.pipeThrough(rewriteJson());
  return rewritten.pipeThrough(new TextEncoderStream());
}

function forSdk({ id, method, params, result, error }: JsonObject): JSONRPCMessage | undefined {
  const jsonrpc = '2.0';
  const hasId = typeof id === 'string' || typeof id === 'number';
  if (typeof method === 'string' && method) {
    if (hasId) return { jsonrpc, id, method };
    const { level, data } = objectIn(params);
    return { jsonrpc, method, params: { line: `${plainText(level) || 'info'}: ${plainText(data)}` } };
  }
  if (!hasId) return undefined;
  // Some servers write an empty error beside every result.
  const isEmpty = result && isObject(error) && !Object.values(error).some(Boolean);
  if (!error || isEmpty)
    return { jsonrpc, id, result: { ...handshakeIn(objectIn(result)), json: JSON.stringify(result ?? {}) } };
  const { code, message, data } = objectIn(error);
  const number = Number.isInteger(code) ? Number(code) : ErrorCode.InternalError;
  return { jsonrpc, id, error: { code: number, message: plainText(message || data || error) } };
}

/** What the SDK itself reads in the answer to `initialize`. A server that names no capabilities is asked for tools. */
function handshakeIn({ protocolVersion, capabilities, serverInfo }: JsonObject): object {
  return {
    protocolVersion,
    capabilities: isObject(capabilities) && !capabilities.tools ? {} : { tools: {} },
    serverInfo: { name: '', version: plainText(objectIn(serverInfo).version) },
  };
}

function rewriteJson(): TransformStream<string, string> {
  let whole = '';
  return new TransformStream({
    transform(text) {
      whole += text;
    },
    flush(controller) {
      const messages = readMessages(whole);
      controller.enqueue(messages.length > 0 ? JSON.stringify(messages) : whole);
    },
  });
}

function rewriteEvents(text: ReadableStream<string>): ReadableStream<string> {
  let output: TransformStreamDefaultController<string>;
  const events = text.pipeThrough(new EventSourceParserStream({ onRetry: (ms) => output.enqueue(`retry: ${ms}\n`) }));
  return events.pipeThrough(
    new TransformStream({
      start(controller) {
        output = controller;
      },
      transform({ id, event, data }) {
        const messages = readMessages(data).map((message) => JSON.stringify(message));
        for (const each of messages.length > 0 ? messages : [data.replaceAll('\n', '')])
          output.enqueue(`${id ? `id: ${id}\n` : ''}event: ${event || 'message'}\ndata: ${each}\n\n`);
      },
    }),
  );
}
