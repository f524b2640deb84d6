/** The command line: questions in, and their answers out, as one conversation. */
import { Console } from 'node:console';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import type { Agent } from '@strands-agents/sdk';
import { settings } from '../settings.ts';
import type { Approver, Context } from './checks.ts';

const usage = `Usage: npm start -- ["QUESTION"...] [--approve] [--messages] [--set NAME=VALUE]
With no question, or for a -, each line of standard input is one.`;

/** While questions are read. Approvals take their lines from it too, since two readers would each get every line. */
let input: AsyncIterator<string> | undefined;

/** Exits with 0 if every question got a full answer, 1 if not, and 2 for a wrong call. */
export async function run(
  createAgent: (context: Context, approve: Approver) => Agent,
  context: Context,
): Promise<never> {
  // What a tool prints must not mix with the answer.
  globalThis.console = new Console(process.stderr);
  let status = 2;
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { approve: { type: 'boolean' }, messages: { type: 'boolean' }, set: { type: 'string', multiple: true } },
    });
    if (positionals.some((question) => !question.trim())) throw new Error(usage);
    const secrets = Object.entries(settings.contextVariables).map(
      ([name, variable]) => `${name}=${process.env[variable] ?? ''}`,
    );
    const given = Object.fromEntries([...secrets, ...(values.set ?? [])].map(parseAssignment));
    status = 1;
    const agent = createAgent({ ...context, ...given }, values.approve ? async () => true : ask);
    const questions = positionals.length > 0 ? positionals : ['-'];
    const isTyped = questions.includes('-') && process.stdin.isTTY;
    // Whoever types must see the answers, even when the messages go to a file.
    const out = !values.messages ? process.stdout : isTyped ? process.stderr : undefined;
    const answered: boolean[] = [];
    for (const each of questions)
      for await (const question of each === '-' ? readQuestions() : [each])
        answered.push(await takeTurn(agent, question, out));
    if (values.messages) await print(process.stdout, JSON.stringify(agent.messages, null, 2));
    if (answered.length > 0 || isTyped) process.exit(answered.includes(false) ? 1 : 0);
    status = 2;
    throw new Error(usage);
  } catch (error) {
    await print(process.stderr, (error as Error).message);
    process.exit(status);
  }
}

async function* readQuestions(): AsyncGenerator<string> {
  input ??= createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  if (process.stdin.isTTY) console.error('Write a question on each line. /exit ends the conversation.');
  while (true) {
    if (process.stdin.isTTY) process.stderr.write('> ');
    const line: string | undefined = (await input.next()).value?.trim();
    if (line === undefined || line === '/exit') return;
    if (line) yield line;
  }
}

/** Whether it ended in a full answer. If not, the conversation can still go on. */
async function takeTurn(agent: Agent, question: string, out?: NodeJS.WriteStream): Promise<boolean> {
  try {
    const { stopReason, lastMessage } = await agent.invoke(question);
    const texts = lastMessage.content.flatMap((block) => (block.type === 'textBlock' ? block.text : []));
    if (out) await print(out, texts.join('\n').trim());
    if (stopReason === 'endTurn' || stopReason === 'stopSequence') return true;
    await print(process.stderr, `The turn ended with no full answer: ${stopReason}.`);
  } catch (error) {
    await print(process.stderr, (error as Error).message);
  }
  return false;
}

export const ask: Approver = async (call) => {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    console.error(`${call.name} was denied: there is no terminal to ask in. --approve allows it.`);
    return undefined;
  }
  await print(process.stderr, `${call.name}(${JSON.stringify(call.arguments)}) needs your approval.`);
  process.stderr.write('Approve? [y]es, [N]o, or a reason to deny: ');
  const own = input ? undefined : createInterface({ input: process.stdin });
  const answer: string = (await (input ?? own?.[Symbol.asyncIterator]())?.next())?.value?.trim() ?? '';
  own?.close();
  return /^(y|yes|s|s[ií])$/i.test(answer) || (!/^no?$/i.test(answer) && answer);
};

/** A value keeps its type: SQLite ranks any text above any number, so "1" would pass `$level >= 5`. */
function parseAssignment(text: string): [string, Context[string]] {
  const [, name = text, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  // With a misspelt name, the agent would run as the trial user.
  if (value === undefined || settings.knownContext?.includes(name) === false)
    throw new Error(`--set takes NAME=VALUE, and there is no context value named "${name}".`);
  const type = settings.contextTypes[name];
  if (type === 'id' && /^(0|-?[1-9]\d{0,14})$/.test(value)) return [name, +value];
  if (!value || (type !== 'boolean' && type !== 'number')) return [name, value || null];
  if (type === 'boolean' && /^(true|false|1|0)$/i.test(value)) return [name, /^(true|1)$/i.test(value)];
  if (type === 'number' && /^[+-]?\d*\.?\d+(e[+-]?\d+)?$/i.test(value) && Math.abs(+value) < 2 ** 53)
    return [name, +value];
  throw new Error(`${name} takes a ${type}.`);
}

/** A terminal would obey the escapes in a model's text or a row. */
function print(stream: NodeJS.WriteStream, text: string): Promise<unknown> {
  const shown = text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return new Promise((flushed) => stream.write(`${shown}\n`, flushed));
}
