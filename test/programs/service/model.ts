/** The stand-in's replies. They are scripted, and chosen from the request alone. */
import { type Asked, newId, type Reply } from './api';

export const order = (sku: string, quantity: unknown) => ({ name: 'place_order', input: { sku, quantity } });
export const find = (sku: string) => ({ name: 'find_product', input: { sku } });

export const questions = {
  kettles: 'Order 2 of A1, then tell me its price.',
  toaster: 'Order 1 of B2, then tell me its price.',
  both: 'Order 2 of A1 and 1 of B2 at once, then tell me the price of A1.',
  misspelt: 'Order a couple of A1.',
  price: 'What does A1 cost?',
  delegated: 'Have the clerk order two kettles.',
};

/** The calls of each reply before the answer. */
const plans = {
  [questions.kettles]: [[order('A1', 2)], [find('A1')]],
  [questions.toaster]: [[order('B2', 1)], [find('B2')]],
  [questions.both]: [[order('A1', 2), order('B2', 1)], [find('A1')]],
  [questions.misspelt]: [[order('A1', 'a couple')], [order('A1', 2)]],
  [questions.price]: [[find('A1')]],
  [questions.delegated]: [[{ name: 'ask_clerk', input: { input: questions.kettles } }]],
};

export const signature = 'c2lnbmVkIGJ5IHRoZSBzdGFuZC1pbg==';
export const preamble = 'One moment…';
const handoff = 'transfer_to_clerk';
/** The names that Pydantic AI and Strands give to the tool that takes a structured answer. */
const outputTools = ['final_result', 'Receipt'];

/** The last question, and the results since. */
export function turnOf({ entries }: Asked) {
  const turn = entries.slice(entries.findLastIndex((entry) => 'question' in entry));
  const handoffs = turn.flatMap(({ call }) => (call?.name === handoff ? call.id : []));
  const results = turn.filter((entry) => 'result' in entry && !handoffs.includes(entry.id));
  return { question: turn[0].question, results: results.map(({ result }) => result) };
}

function checkHistory({ entries }: Asked): void {
  const calls = entries.flatMap(({ call }) => call?.id ?? []);
  const results = entries.flatMap((entry) => ('result' in entry ? entry.id : []));
  if (String(calls.toSorted()) !== String([...new Set(results)].sort()) || calls.length !== results.length) {
    throw new Error(`The calls (${calls}) and the results (${results}) do not pair up.`);
  }
  if (entries.some((entry) => 'signature' in entry && entry.signature !== signature)) {
    throw new Error('A thought has an invalid signature.');
  }
}

const calling = (calls) => ({ calls: calls.map((call) => ({ id: newId('call'), ...call })) });

/** The answer repeats the turn's results, so it shows what the model was given. */
export function replyTo(asked: Asked): Reply {
  checkHistory(asked);
  if (asked.tools.includes(handoff)) return calling([{ name: handoff, input: {} }]);
  const { question, results } = turnOf(asked);
  const plan = plans[question];
  if (!plan) throw new Error(`The stand-in has no replies for "${question}".`);
  const next = plan.find((_, at) => plan.slice(0, at).flat().length === results.length);
  if (next && results.length > 0) return calling(next);
  if (next) return { thought: { text: 'This takes a tool.', signature }, text: preamble, ...calling(next) };
  const summary = results.join(' ');
  const outputTool = asked.tools.find((name) => outputTools.includes(name));
  if (outputTool) return calling([{ name: outputTool, input: { summary } }]);
  return { text: asked.wantsJson ? JSON.stringify({ summary }) : summary, calls: [] };
}
