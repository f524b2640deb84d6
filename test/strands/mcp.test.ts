// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are an agent file's placeholders.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeAgent } from '../support/agent';
import { fixture } from '../tools/mcp/support';
import { expectSame, folderWith } from './support';

const answer = (result: object) => [`{"jsonrpc":"2.0","id":ID,"error":null,"result":${JSON.stringify(result)}}`];
const canned = {
  initialize: answer({
    protocolVersion: '2025-06-18',
    capabilities: { tools: { listChanged: null }, prompts: null },
    serverInfo: { name: 'odd', version: '1', title: null },
    instructions: null,
  }),
  'tools/list': answer({
    nextCursor: null,
    tools: [
      {
        name: 'odd.one',
        description: 'Odd.',
        inputSchema: { properties: { a: true } },
        outputSchema: null,
        annotations: null,
      },
      { name: 'bare', description: null, title: 'Bare' },
      {},
    ],
  }),
  'odd.one': answer({ content: [{ type: 'text', text: 'hecho', annotations: null }], isError: null, _meta: null }),
  bare: answer({ structuredContent: { a: null } }),
};

/** Its one tool says the header that the stream was opened with. */
async function sseServer() {
  const sessions = new Map<string, SSEServerTransport>();
  const http = createServer(async (request, response) => {
    if (request.method === 'POST')
      return sessions.get(String(request.url).split('=')[1])?.handlePostMessage(request, response);
    const transport = new SSEServerTransport('/messages', response);
    sessions.set(transport.sessionId, transport);
    const mcp = new McpServer({ name: 'old', version: '1' });
    mcp.registerTool('room', { description: 'Room.' }, () => ({
      content: [{ type: 'text', text: String(request.headers['x-room']) }],
    }));
    return mcp.connect(transport);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  return String((http.address() as AddressInfo).port);
}

test("entries from an editor's settings, and a server of odd forms, work as in Spotter", async () => {
  const env = { MI_SALA: 'norte', MI_NODE: process.execPath, MI_PORT: await sseServer() };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const folder = folderWith({ 'in/canned.json': JSON.stringify(canned), 'server.env': 'SALA_F=del-archivo' });
  const entries = [
    {
      type: 'stdio',
      command: '${env:MI_NODE}',
      args: [fixture('reporter.cjs'), '${workspaceFolder}', '--at=${MI_SALA}', '${NONE:-sur}', '$${a:b}', 7],
      cwd: 'in',
      envFile: 'server.env',
      env: { SALA: '${env:MI_SALA}', SALA_OUT: null },
    },
    { type: 'sse', serverUrl: 'http://127.0.0.1:${MI_PORT}/sse', headers: { 'X-Room': '${env:MI_SALA}' } },
    { command: process.execPath, args: [fixture('canned.cjs')], cwd: 'in' },
  ];
  const file = writeAgent(folder, { tools: entries.map((mcp) => ({ mcp })) });
  const calls = ['report', 'room', 'odd_one', 'bare'].map((name) => ({ name, input: {} }));
  const { texts, projects } = await expectSame(file, [{ calls }, { text: 'Done.' }], {
    env: { ...env, SALA_F: 'del-archivo' },
  });
  expect(texts).toEqual([
    expect.stringMatching(/"--at=norte","sur","\$\{a:b\}","7"\].*in","env":\{"SALA":"norte","SALA_F":"del-archivo"\}/),
    'success: norte',
    'success: hecho',
    'success: {"a":null}',
  ]);
  for (const { folder, format, notes } of projects) {
    expect(readFileSync(join(folder, format === 'strands-ts' ? 'tools.ts' : 'tools.py'), 'utf8')).not.toContain('del-');
    expect(notes.join()).toMatch(/still need these variables: .*SALA_F/);
  }
});
