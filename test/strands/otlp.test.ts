import { expect, test } from 'vitest';
import { openGym } from '../support/agent';
import { start } from '../support/cli';
import { lookUp } from '../support/gym';
import { python, spotter } from './support';

/** OTLP departs from protobuf's JSON in one way: ids are hex. An unknown field or a wrong type raises. */
const reader = `
import base64, json
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

def with_ids(item):
    return {k: base64.b64encode(bytes.fromhex(v)).decode() if k.endswith("Id") else v for k, v in item.items()}

with open("trace.json", encoding="utf-8") as file:
    request = ParseDict(json.load(file, object_hook=with_ids), ExportTraceServiceRequest())
spans = ExportTraceServiceRequest.FromString(request.SerializeToString()).resource_spans[0].scope_spans[0].spans
known = [value for value in vars(gen_ai_attributes).values() if isinstance(value, str)]
# The conventions renamed this one after the package's copy of them was made.
known.append("gen_ai.usage.cache_write.input_tokens")
print(json.dumps({
    "spans": [[s.name.split()[0], s.SpanKind.Name(s.kind), s.status.code, len(s.trace_id), len(s.span_id)] for s in spans],
    "unknown": [a.key for s in spans for a in s.attributes if a.key.startswith("gen_ai.") and a.key not in known],
}))
`;

test("traces parse with OpenTelemetry's protobuf definitions, and use only its GenAI attributes", async () => {
  const gym = await openGym();
  const usage = { inputTokens: 9, outputTokens: 2, cacheReadInputTokens: 5, cacheWriteInputTokens: 1 };
  const throttled = { error: { status: 429, name: 'ThrottlingException', message: 'Slow down' } };
  gym.server.reply(throttled, { calls: [lookUp('R002'), lookUp(2)], usage }, { text: 'Ocho.' });
  await gym.ask('Media pareja: \ud83d');
  expect((await spotter(gym.folder, 'export', gym.file, '--format', 'otlp', '--out', 'trace.json')).status).toBe(0);
  const read = await start(python, ['-c', reader], { cwd: gym.folder }).result;
  expect(read.stderr).toBe('');
  expect(read.json).toEqual({
    unknown: [],
    spans: [
      ['chat', 'SPAN_KIND_CLIENT', 0, 16, 8],
      ['execute_tool', 'SPAN_KIND_INTERNAL', 0, 16, 8],
      ['execute_tool', 'SPAN_KIND_INTERNAL', 2, 16, 8],
      ['chat', 'SPAN_KIND_CLIENT', 0, 16, 8],
      ['invoke_agent', 'SPAN_KIND_INTERNAL', 0, 16, 8],
    ],
  });
});
