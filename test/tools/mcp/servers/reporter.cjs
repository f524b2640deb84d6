// Tells how it was started. Its tool "crash" exits before it answers.
const { createInterface } = require('node:readline');

const { env, argv } = process;
const variables = Object.fromEntries(
  Object.entries(env)
    .filter(([name]) => /^(SALA|OPENAI)/.test(name))
    .sort(),
);
const started = { args: argv.slice(2), cwd: process.cwd(), env: variables };
const results = {
  initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } },
  'tools/list': {
    tools: ['report', 'crash', 'a.b'].map((name) => ({ name, title: name, inputSchema: { type: 'object' } })),
  },
  'tools/call': { content: [{ type: 'text', text: JSON.stringify(started) }] },
};
if (env.NAMELESS) results['tools/list'].tools.push({});
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (params?.name === 'crash') process.exit(3);
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
