/** A hand-written agent loop on chat completions, for the programs of these tests. It knows nothing of Spotter. */
const { randomUUID } = require('node:crypto');
const { appendFileSync } = require('node:fs');
const Database = require('libsql');

const database = () => new Database('shop.db');

const tools = {
  add({ body }) {
    const id = randomUUID();
    database().prepare('INSERT INTO notes VALUES (?, ?)').run(id, String(body));
    return `Added ${id}.`;
  },
  list: () => JSON.stringify(database().prepare('SELECT id FROM notes').all()),
  helper: ({ body }) => ask(body),
};

async function complete(messages, { hasTools = true, attempt = 1 } = {}) {
  const parameters = { type: 'object', properties: { body: { type: 'string' } } };
  const offered = Object.keys(tools).map((name) => ({ type: 'function', function: { name, parameters } }));
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'stand-in', messages, tools: hasTools ? offered : undefined }),
  });
  if (response.ok) return (await response.json()).choices[0].message;
  if (attempt === 2) throw new Error(await response.text());
  return complete(messages, { hasTools, attempt: attempt + 1 });
}

/** `rewrite` gives what is sent of the history. */
async function ask(question, history = [], rewrite = (messages) => messages) {
  history.push({ role: 'user', content: question });
  for (;;) {
    const reply = await complete(rewrite(history));
    history.push(reply);
    if (!reply.tool_calls) return reply.content;
    for (const { id, function: call } of reply.tool_calls) {
      appendFileSync('ran.txt', `${call.name}\n`);
      history.push({ role: 'tool', tool_call_id: id, content: await tools[call.name](JSON.parse(call.arguments)) });
    }
  }
}

const lines = () => require('node:readline').createInterface({ input: process.stdin });

module.exports = { ask, complete, database, lines, tools };
