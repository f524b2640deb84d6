// An agent's loop that times the first byte of each streamed model call, and leaves the times in times.json.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';

const { WRITES, CLOCK, OPENAI_BASE_URL } = process.env;
const db = new DatabaseSync('notes.db');
const rules = 'Keep a note of everything, and be brief. '.repeat(50);
const parameters = { type: 'object', properties: { body: { type: 'string' } }, required: ['body'] };
const tools = [{ type: 'function', function: { name: 'note', description: 'Keeps a note.', parameters } }];
const messages = [{ role: 'user', content: 'Take notes.' }];
const times = [];

function note({ body }) {
  if (WRITES) db.prepare('INSERT INTO notes VALUES (?, ?)').run(randomUUID(), body);
  return `There are ${db.prepare('SELECT count(*) AS count FROM notes').get().count} notes. The last says: ${body}`;
}

async function callModel() {
  const system = { role: 'system', content: CLOCK ? `It is ${new Date().toISOString()}. ${rules}` : rules };
  const body = JSON.stringify({ model: 'stand-in', stream: true, tools, messages: [system, ...messages] });
  const headers = { authorization: 'Bearer dummy-key', 'content-type': 'application/json' };
  const sent = performance.now();
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, { method: 'POST', headers, body });
  let stream = '';
  for await (const bytes of response.body) {
    if (!stream) times.push(performance.now() - sent);
    stream += Buffer.from(bytes);
  }
  if (!response.ok) throw new Error(stream);
  const deltas = stream.match(/(?<=^data: )\{.*/gm).map((data) => JSON.parse(data).choices[0]?.delta);
  const pieces = deltas.flatMap((delta) => delta?.tool_calls ?? []);
  const json = pieces.map((piece) => piece.function.arguments).join('');
  return pieces[0] && { id: pieces[0].id, type: 'function', function: { name: 'note', arguments: json } };
}

for (let call = await callModel(); call; call = await callModel()) {
  const content = note(JSON.parse(call.function.arguments));
  messages.push({ role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content });
}
writeFileSync('times.json', JSON.stringify(times));
