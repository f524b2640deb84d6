/** The command line: one question in, and its answer out. */
import { Console } from 'node:console';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import type { Agent } from '@strands-agents/sdk';
import { settings } from '../settings.ts';
import type { Approver, Context } from './checks.ts';

/** Exits with 0 after a full answer, 1 after none, and 2 for a wrong call. */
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
    if (positionals.length !== 1 || !positionals[0].trim())
      throw new Error('Usage: npm start -- "QUESTION" [--approve] [--messages] [--set NAME=VALUE]');
    const secrets = Object.entries(settings.contextVariables).map(
      ([name, variable]) => `${name}=${process.env[variable] ?? ''}`,
    );
    const given = Object.fromEntries([...secrets, ...(values.set ?? [])].map(parseAssignment));
    status = 1;
    const agent = createAgent({ ...context, ...given }, values.approve ? async () => true : ask);
    const { stopReason, lastMessage } = await agent
      .invoke(positionals[0])
      .finally(() => values.messages && print(process.stdout, JSON.stringify(agent.messages, null, 2)));
    const texts = lastMessage.content.flatMap((block) => (block.type === 'textBlock' ? block.text : []));
    if (!values.messages) await print(process.stdout, texts.join('\n').trim());
    if (stopReason === 'endTurn' || stopReason === 'stopSequence') process.exit(0);
    throw new Error(`The turn ended with no full answer: ${stopReason}.`);
  } catch (error) {
    await print(process.stderr, (error as Error).message);
    process.exit(status);
  }
}

export const ask: Approver = async (call) => {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    console.error(`${call.name} was denied: there is no terminal to ask in. --approve allows it.`);
    return undefined;
  }
  await print(process.stderr, `${call.name}(${JSON.stringify(call.arguments)}) needs your approval.`);
  process.stderr.write('Approve? [y]es, [N]o, or a reason to deny: ');
  const lines = createInterface({ input: process.stdin });
  const answer: string = ((await lines[Symbol.asyncIterator]().next()).value ?? '').trim();
  lines.close();
  return /^(y|yes|s|s[ií])$/i.test(answer) || (!/^no?$/i.test(answer) && answer);
};

/** A value keeps its type: SQLite ranks any text above any number, so "1" would pass `$level >= 5`. */
function parseAssignment(text: string): [string, Context[string]] {
  const [, name = text, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  // With a misspelt name, the agent would run as the trial user.
  if (value === undefined || settings.knownContext?.includes(name) === false)
    throw new Error(`--set takes NAME=VALUE, and there is no context value named "${name}".`);
  const type = settings.contextTypes[name];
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
