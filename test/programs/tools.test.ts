import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { callsIn } from '../../src/core/log/turns';
import { exportAgent } from '../../src/features/export/export';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { open, useModelServer, writeAgent } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';
import { imageOf, png } from '../support/images';
import { writeFiles } from '../tools/processes/support';

const installed = resolve('.cache', 'programs');

/** An agent whose tools are the first file's. `calls` has the stand-in model make them, and gives their records. */
async function agentWith(files: Record<string, string>) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  symlinkSync(join(installed, 'node', 'node_modules'), join(folder, 'node_modules'), 'junction');
  const server = await useModelServer();
  vi.stubEnv('SPOTTER_PYTHON', interpreterIn(join(installed, 'python')));
  const [name] = Object.keys(files);
  const tools = [{ [name.endsWith('.py') ? 'python' : 'module']: name, approval: 'never' }];
  const agent = open(writeAgent(folder, { context: { user: 'ana' }, tools }));
  return {
    ...agent,
    folder,
    offered: () =>
      Object.fromEntries(server.requests[0].input.toolConfig.tools.map(({ toolSpec }) => [toolSpec.name, toolSpec])),
    async calls(...calls: [string, object?][]) {
      server.reply({ calls: calls.map(([name, input = {}]) => ({ name, input })) }, { text: 'Done.' });
      const { branch, answer } = await agent.ask('Go.');
      expect(answer).toBe('Done.');
      return callsIn(turnsOf((await agent.controller.open(branch)).tree, branch)).map(({ record }) => record);
    },
  };
}

const ok = (text: string) => ({ outcome: 'ok', text });
const failed = (text: string) => ({ outcome: 'failed', text: expect.stringContaining(text) });
const pictured = { ...ok('Sales'), images: [imageOf()] };

const forecast = `z.object({
  city: z.string().describe('The city').transform((city) => city.toUpperCase()),
  days: z.number().default(3),
  id: z.string().default(() => crypto.randomUUID()),
})`;

describe.each(['zod/v3', 'zod'])('with %s', (zod) => {
  const aiSdk = `import { tool } from 'ai'; import { z } from '${zod}';
    export const weather = tool({ description: 'Forecasts.', inputSchema: ${forecast}, execute: async (input) => input });`;
  const langChain = `import { tool } from '@langchain/core/tools'; import { z } from '${zod}';
    export const getWeather = tool(async (input) => input, { name: 'weather', description: 'Forecasts.', schema: ${forecast} });`;
  const commonJs = langChain
    .replace(/import (\{ \w+ \}) from ('.*?')/g, 'const $1 = require($2)')
    .replace('export const ', 'exports.');

  test.for([
    ['the AI SDK', 'tools.ts', aiSdk],
    ['LangChain', 'tools.ts', langChain],
    ['LangChain in CommonJS', 'tools.cjs', commonJs],
  ])('%s applies defaults and transforms', async ([, file, source]) => {
    const agent = await agentWith({ [file]: source });
    const [one, other, wrong] = await agent.calls(
      ['weather', { city: 'lima' }],
      ['weather', { city: 'quito' }],
      ['weather'],
    );
    expect(JSON.parse(one.text)).toMatchObject({ city: 'LIMA', days: 3 });
    expect(JSON.parse(one.text).id).not.toBe(JSON.parse(other.text).id);
    expect(wrong.outcome).toBe('invalid_input');
    expect(agent.offered().weather).toMatchObject({
      description: 'Forecasts.',
      inputSchema: { json: { required: ['city'], properties: { city: { type: 'string', description: 'The city' } } } },
    });
  });
});

test('AI SDK tools: a record, jsonSchema, a generator, toModelOutput and failures', async () => {
  const agent = await agentWith({
    'tools.ts': `import { jsonSchema, tool } from 'ai'; import { z } from 'zod';
      export const db = { run() {} };
      export const whoTool = tool({
        inputSchema: jsonSchema({ type: 'object', properties: { word: { type: 'string' } } }),
        contextSchema: z.object({ user: z.string() }),
        execute: async ({ word }, { context }) => word + ' ' + context.user,
      });
      const inputSchema = z.object({});
      export const tools = {
        who: whoTool,
        slow: tool({ inputSchema, async *execute() { yield { state: 'loading' }; yield { state: 'done' }; } }),
        chart: tool({
          inputSchema,
          execute: async () => ({ data: '${png}' }),
          toModelOutput: ({ output }) => ({ type: 'content', value: [
            { type: 'text', text: 'Sales' },
            { type: 'file', mediaType: 'image/png', data: { type: 'data', data: output.data } },
          ] }),
        }),
        report: tool({ inputSchema, execute: () => 0, toModelOutput: () => ({ type: 'content', value: [
          { type: 'file-data', mediaType: 'application/pdf', data: 'JVBERi0=' },
          { type: 'image-data', mediaType: 'image/png', data: '${png}' },
        ] }) }),
        sorry: tool({ inputSchema, execute: () => 0, toModelOutput: () => ({ type: 'error-text', value: 'Closed' }) }),
        even: tool({ inputSchema: z.object({ n: z.number().refine((n) => n % 2 === 0, 'Not even') }), execute: () => 'ran' }),
      };`,
  });
  expect(
    await agent.calls(['who', { word: 'hi' }], ['slow'], ['chart'], ['report'], ['sorry'], ['even', { n: 1 }]),
  ).toMatchObject([
    ok('hi ana'),
    ok('{"state":"done"}'),
    pictured,
    { text: expect.stringMatching(/^\[Left out: file-data content[^\n]*$/), images: [imageOf()] },
    failed('Closed'),
    failed('Not even'),
  ]);
  expect(Object.keys(agent.offered())).toEqual(['who', 'slow', 'chart', 'report', 'sorry', 'even']);
});

test('Strands TypeScript tools run, and an export says that it leaves them out', async () => {
  const agent = await agentWith({
    'tools.ts': `import { ImageBlock, TextBlock, tool } from '@strands-agents/sdk'; import { z } from 'zod';
      export const weatherTool = tool({
        name: 'weather', description: 'Forecasts.',
        inputSchema: z.object({ city: z.string().trim(), days: z.number().default(3) }),
        callback: (input, context) => ({ ...input, user: context.invocationState.user }),
      });
      export const others = [
        tool({ name: 'slow', description: 'Waits.', callback: async function* () { yield 'working'; return 'done'; } }),
        tool({ name: 'chart', description: 'Draws.', callback: () => [
          new TextBlock('Sales'), new ImageBlock({ format: 'png', source: { bytes: Buffer.from('${png}', 'base64') } }),
        ] }),
        tool({ name: 'sorry', description: 'Fails.', callback: () => { throw new Error('Closed'); } }),
      ];
      export const plain = { description: 'Greets.', run: () => 'Hello' };`,
  });
  expect(await agent.calls(['weather', { city: ' Lima ' }], ['slow'], ['chart'], ['sorry'])).toMatchObject([
    ok('{"city":"Lima","days":3,"user":"ana"}'),
    ok('done'),
    pictured,
    { ...failed('Closed'), log: expect.stringContaining('tools.ts:12') },
  ]);
  const out = join(scratchFolder(), 'project');
  const { notes } = await exportAgent(agent, { format: 'strands-ts', out }, productRoot);
  expect(notes.filter((note) => note.startsWith('Left out'))).toEqual([
    expect.stringContaining('weather (Strands), slow (Strands), chart (Strands), sorry (Strands).'),
  ]);
  expect(readFileSync(join(out, 'tools.ts'), 'utf8').match(/plain|weather/g)).not.toContain('weather');
});

test('LangChain JS tools: a string, a class, an artifact, rows and an image', async () => {
  const agent = await agentWith({
    'tools.ts': `import { StructuredTool, tool } from '@langchain/core/tools'; import { z } from 'zod';
      const schema = z.object({});
      class Who extends StructuredTool {
        name = 'who'; description = 'Names the user.'; schema = schema;
        async _call(_input, _manager, config) { return config.context.user; }
      }
      export default [
        new Who(),
        tool((text) => text.toUpperCase(), { name: 'shout', description: 'Shouts.' }),
        tool(() => ['Two found', [1, 2]], { name: 'find', schema, responseFormat: 'content_and_artifact' }),
        tool(() => [{ type: 'file', size: 1 }], { name: 'rows', schema }),
        tool(() => [{ type: 'text', text: 'Sales' }, { type: 'image_url', image_url: { url: 'data:image/png;base64,${png}' } }],
          { name: 'chart', schema }),
      ];`,
  });
  expect(await agent.calls(['who'], ['shout', { input: 'hi' }], ['find'], ['rows'], ['chart'])).toMatchObject([
    ok('ana'),
    ok('HI'),
    { ...ok('Two found'), log: expect.stringContaining('[ 1, 2 ]') },
    ok('[{"type":"file","size":1}]'),
    pictured,
  ]);
});

test('LangChain Python tools run without Strands, and the model cannot set an injected argument', async () => {
  const agent = await agentWith({
    'tools.py': `import sqlite3, sys
from dataclasses import dataclass
from typing import Annotated
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, Tool, ToolException, tool
from langgraph.prebuilt import InjectedState
from langgraph.types import Command

@tool(parse_docstring=True)
def note(body: str, user: Annotated[str, InjectedToolArg], times: int = 2) -> str:
    """Adds a note.

    Args:
        body: What it says.
    """
    with sqlite3.connect("test.db") as db:
        db.execute("INSERT INTO notes (body) VALUES (?)", [body * times + user])
    return f"Strands loaded: {'strands' in sys.modules}"

@dataclass
class Context:
    user: str

@tool
async def who(runtime: ToolRuntime[Context], config: RunnableConfig, name: Annotated[str, InjectedState("user")]) -> list:
    """Names the user."""
    return [runtime.context.user, config["configurable"]["user"], name]

@tool(response_format="content_and_artifact")
def find():
    """Finds."""
    return "Two found", [1, 2]

@tool
def move(tool_call_id: Annotated[str, InjectedToolCallId]) -> Command:
    """Moves."""
    return Command(update={"messages": [ToolMessage("Moved", tool_call_id=tool_call_id)]})

@tool
def needy(account: Annotated[str, InjectedToolArg]) -> str:
    """Needs what the context lacks."""
    return account

class Chart(BaseTool):
    name: str = "chart"
    description: str = "Draws."

    def _run(self):
        return [{"type": "text", "text": "Sales"}, {"type": "image", "base64": "${png}", "mime_type": "image/png"}]

def sorry():
    """Fails."""
    raise ToolException("Closed")

tools = [note, Chart(), StructuredTool.from_function(sorry), Tool(name="shout", func=str.upper, description="Shouts.")]
`,
  });
  const records = await agent.calls(
    ['note', { body: 'a' }],
    ['who'],
    ['find'],
    ['move'],
    ['needy'],
    ['chart'],
    ['sorry'],
    ['shout', { __arg1: 'hi' }],
    ['note', { body: 'b', user: 'eve' }],
    ['needy', { account: 'eve' }],
  );
  expect(records.slice(0, 8)).toMatchObject([
    ok('Strands loaded: False'),
    ok('ana\nana\nana'),
    { ...ok('Two found'), log: expect.stringContaining('[1, 2]') },
    ok('Moved'),
    failed('must supply "account"'),
    pictured,
    failed('Closed'),
    ok('HI'),
  ]);
  expect(JSON.stringify(records[0].changes)).toContain('aaana');
  expect(JSON.stringify(records[8].changes)).toContain('bbana');
  expect(records[9]).toMatchObject(failed('must supply "account"'));
  expect(agent.offered().note.inputSchema.json.properties).toEqual({
    body: { type: 'string', description: 'What it says.' },
    times: { type: 'integer', default: 2 },
  });
});

const weather = `TOOL_SPEC = {
    "name": "weather",
    "description": "Forecasts.",
    "inputSchema": {"json": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}},
}

def weather(tool, **kwargs):
    text = tool["input"]["city"] + " for " + kwargs["user"]
    return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"text": text}]}
`;

test.for([
  ['the file', { 'weather.py': weather }],
  ['async', { 'weather.py': weather.replace('def ', 'async def ') }],
  ['imported', { 'tools.py': 'import weather', 'weather.py': weather }],
] as const)('a TOOL_SPEC module that is %s', async ([, files]) => {
  const agent = await agentWith(files);
  expect(await agent.calls(['weather', { city: 'Lima' }])).toMatchObject([ok('Lima for ana')]);
});

test('a Strands Python tool gives an image, and a module that it only uses is not offered', async () => {
  const agent = await agentWith({
    'tools.py': `import base64, weather
from strands import tool

@tool
def chart() -> dict:
    """Draws."""
    image = {"format": "png", "source": {"bytes": base64.b64decode("${png}")}}
    return {"status": "success", "content": [{"text": "Sales"}, {"image": image}]}
`,
    'weather.py': weather,
  });
  expect(await agent.calls(['chart'])).toMatchObject([pictured]);
  expect(Object.keys(agent.offered())).toEqual(['chart']);
});
