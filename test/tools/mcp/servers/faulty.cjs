// Speaks the protocol by hand, so that it can break it. Its argument says how it starts.
const { spawn } = require('node:child_process');
const { appendFileSync } = require('node:fs');
const { createInterface } = require('node:readline');

const mode = process.argv[2];
appendFileSync('pids', `${process.pid}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const flood = (stream, piece) => stream.write(piece.repeat(100_000), () => flood(stream, piece));

const tools = {
  pid: () => text(String(process.pid)),
  hang: () => {},
  crash: () => void process.stderr.write(`lost ${process.env.API_TOKEN}\n`, () => process.exit(3)),
  floodLine: () => void flood(process.stdout, 'xxxxxxxx'),
  floodLines: () => void flood(process.stdout, 'debugging the tool\n'),
  floodErrors: () => void flood(process.stderr, 'debugging the tool\n'),
  print: () => {
    send({ method: 'notifications/message', params: { level: 'warning', data: 'low disk' } });
    process.stdout.write(`{"jsonrpc":"2.0","id":999,"result":{"deep":${'['.repeat(50_000)}${']'.repeat(50_000)}}}\n`);
    process.stdout.write('a line\n{"not":"mcp"}\nno break');
    return text('fine');
  },
  grow: () => {
    tools.grown = () => text('new');
    send({ method: 'notifications/tools/list_changed' });
    return text('grew');
  },
  malformed: () => ({ content: 'text' }),
  reject: (id) => void send({ id, error: { code: -32603, message: `bad ${process.env.API_TOKEN}` } }),
  onlyStructured: () => ({
    content: [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }],
    structuredContent: { token: process.env.API_TOKEN },
  }),
  'files.read': () => text('dotted'),
  'a.b': () => text('with a dot'),
  a_b: () => text('with a line'),
};

function answer({ id, method, params }) {
  appendFileSync('requests', `${method} ${params?.name ?? ''}\n`);
  if (method === 'initialize') {
    const capabilities = { tools: { listChanged: true } };
    return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: 'faulty', version: '1' } };
  }
  if (method === 'tools/call') return tools[params.name](id);
  if (method !== 'tools/list') return undefined;
  const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } }));
  const from = Number(params?.cursor ?? 0);
  const next = mode === 'circular' ? 5 : from + 5;
  return { tools: all.slice(from, from + 5), ...(next < all.length && { nextCursor: String(next) }) };
}

// It outlives its input and ignores a polite signal, as careless servers do.
if (mode !== 'polite') setInterval(() => {}, 1000);
process.on('SIGTERM', () => {});
if (mode === 'wrapped') spawn(process.execPath, [__filename], { stdio: 'inherit' });
else if (mode === 'exits') process.stderr.write(`No access with ${process.env.API_TOKEN}\n`, () => process.exit(2));
else if (mode !== 'silent') {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const request = JSON.parse(line);
    const result = answer(request);
    if (result) send({ id: request.id, result });
  });
}
