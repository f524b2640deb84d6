/** The command line: one question in, and its answer out. */
import { Console } from 'node:console';
import { createInterface } from 'node:readline/promises';
import { parseArgs } from 'node:util';
import { type Agent, MaxTokensError } from '@strands-agents/sdk';
import { settings } from '../settings.ts';
import type { Approver } from './checks.ts';
import { typedLike } from './context.ts';
import { messageOf } from './text.ts';
import type { Context } from './tool.ts';

type CreateAgent = (context: Context, approve: Approver) => Agent;

const usage = `Usage: npm start -- QUESTION [--approve] [--messages] [--set NAME=VALUE]
  --approve   approve each call that would ask
  --messages  print agent.messages in place of the answer
  --set       set a context value`;

/** Asks in the terminal, if there is one. */
export const ask: Approver = async ({ tool, arguments: values }) => {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    console.error(`${tool.name} was denied: there is no terminal to ask in. --approve allows it.`);
    return undefined;
  }
  await print(process.stderr, `${tool.name}(${JSON.stringify(values)}) needs your approval.`);
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await new Promise<string>((resolve) => {
    lines.once('close', () => resolve(''));
    lines.question('Approve? [y]es, [N]o, or a reason to deny: ').then((line) => resolve(line.trim()), resolve);
  });
  lines.close();
  return /^(y|yes|s|s[ií])$/i.test(answer) || (/^(no?)?$/i.test(answer) ? false : answer);
};

/** Ends the process: with 0 after a full answer, 1 after none, and 2 for a wrong call. */
export async function run(createAgent: CreateAgent, trialContext: Context): Promise<never> {
  // What a tool prints must not mix with the answer.
  globalThis.console = new Console(process.stderr);
  let options: ReturnType<typeof parseOptions>;
  try {
    options = parseOptions(trialContext);
  } catch (error) {
    await print(process.stderr, `${messageOf(error)}\n${usage}`);
    process.exit(2);
  }
  const problem = await answer(createAgent, options).catch((error: unknown) =>
    error instanceof MaxTokensError
      ? 'The reply was cut off. Raise maxTokens in main.ts.'
      : `The model call failed: ${messageOf(error)}`,
  );
  if (problem) await print(process.stderr, problem);
  process.exit(problem ? 1 : 0);
}

async function answer(createAgent: CreateAgent, options: ReturnType<typeof parseOptions>): Promise<string | undefined> {
  let agent: Agent;
  try {
    agent = createAgent(options.context, options.approve ? async () => true : ask);
  } catch (error) {
    return `The agent could not be set up: ${messageOf(error)}`;
  }
  try {
    const { stopReason, lastMessage } = await agent.invoke(options.question);
    const texts = lastMessage.content.flatMap((block) => (block.type === 'textBlock' ? block.text : []));
    if (!options.messages) await print(process.stdout, texts.join('\n').trim());
    const isWhole = stopReason === 'endTurn' || stopReason === 'stopSequence';
    return isWhole ? undefined : `The turn ended with no full answer: ${stopReason}.`;
  } finally {
    if (options.messages) await print(process.stdout, JSON.stringify(agent.messages, null, 2));
  }
}

function parseOptions(trialContext: Context): {
  question: string;
  context: Context;
  approve?: boolean;
  messages?: boolean;
} {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { approve: { type: 'boolean' }, messages: { type: 'boolean' }, set: { type: 'string', multiple: true } },
  });
  const [question = ''] = positionals;
  if (positionals.length > 1 || !question.trim()) throw new Error('Give one question, in quotes.');
  const entries = (values.set ?? []).map((text) => {
    const match = /^([^=]+)=(.*)$/s.exec(text);
    if (!match) throw new Error(`--set takes NAME=VALUE, but got "${text}".`);
    const [, name = '', value = ''] = match;
    // With a misspelt name, the agent would run as the trial user.
    if (settings.knownContext?.includes(name) === false)
      throw new Error(`There is no context value named "${name}", and no tool reads one.`);
    return [name, typedLike(settings.secretNumbers.includes(name) ? 0 : trialContext[name], name, value)];
  });
  return { ...values, question, context: { ...trialContext, ...Object.fromEntries(entries) } };
}

/** Terminal escapes from a model or a row are shown, never obeyed. */
function print(stream: NodeJS.WriteStream, text: string): Promise<unknown> {
  const shown = text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return new Promise((flushed) => stream.write(`${shown}\n`, flushed));
}
