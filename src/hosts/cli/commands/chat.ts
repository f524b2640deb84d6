import { createInterface } from 'node:readline';
import { UserError } from '../../../base/errors';
import type { Command, RunOptions } from '../../../conversation/commands';
import type { OpenAgent } from '../../../conversation/open-agent';
import { retryOf } from '../../../conversation/retry';
import { questionsOf } from '../../../providers/script/script';
import { reportOf } from '../../../views/report';
import { applyAndReport } from '../apply-branch';
import { prepareModel } from '../model-setup';
import { type Flags, modelChoiceOf, runOptionsOf } from '../options';
import { prepareData } from '../starting-data';
import { askLine, canAsk, printJson, report } from '../terminal';
import { reportBranch, reportGiven, runOnce, runTurn, warnBeforeGoingOn } from '../turn';

const help = 'Commands: /messages, /retry, /apply, /model PROVIDER[:ID], /new, /exit. Ctrl+C stops a turn.';

interface Chat {
  agent: OpenAgent;
  options: RunOptions;
  download: boolean;
  branch?: string;
}

export async function chat(agent: OpenAgent, flags: Flags & { continue?: string }): Promise<number> {
  // A program holds its own chat.
  if ((await agent.controller.agent()).program) {
    if (flags.continue)
      throw new UserError('A program goes on with a branch one question at a time. Use "spotter run --continue".');
    return runOnce(agent, { kind: 'launch' }, flags);
  }
  const state: Chat = {
    agent,
    options: await runOptionsOf(agent.controller, flags, flags.continue),
    download: flags.download ?? false,
    branch: flags.continue,
  };
  await warnBeforeGoingOn(agent, state.branch);
  if (state.branch) {
    const command: Command = { kind: 'resume', branch: state.branch };
    await reportGiven(agent, command, state.options);
    state.options.model = await agent.controller.modelChoiceFor(command, state.options);
  }
  await announceModel(state);
  if (flags.fresh) await prepareData(agent.controller, flags);
  report(help, 'plain');
  for await (const line of lines()) {
    if (line === '/exit' || line === '/quit') break;
    try {
      if (line) await handleLine(state, line);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      report(error.message, 'error');
    }
  }
  if (state.branch) await reportBranch(agent, state.branch);
  return 0;
}

async function* lines(): AsyncGenerator<string> {
  if (!canAsk()) {
    for await (const line of createInterface({ input: process.stdin })) yield line.trim();
    return;
  }
  for (let line = await askLine('\n> '); line !== undefined; line = await askLine('\n> ')) yield line.trim();
}

async function announceModel({ agent, options, download }: Chat): Promise<void> {
  const { setup, questions } = await agent.controller.agent(options);
  await prepareModel(agent, setup.model, download);
  const offered = setup.model.provider === 'script' ? questionsOf(await agent.script(setup.model.id)) : questions;
  if (offered.length > 0) report(`Try:\n${offered.map((question) => `  ${question}`).join('\n')}`, 'plain');
}

async function handleLine(state: Chat, line: string): Promise<void> {
  const [, word, rest = ''] = /^\/(\w+)(?:\s+(.*))?$/.exec(line) ?? [];
  const { agent, branch } = state;
  const take = async (command: Command): Promise<void> => {
    state.branch = (await runTurn(agent, command, state.options, false)).branch;
  };
  if (!word) return take({ kind: 'ask', branch, text: line });
  if (word === 'new') {
    state.branch = undefined;
    return report('New conversation.', 'plain');
  }
  if (word === 'model') {
    if (rest) state.options.model = modelChoiceOf(rest);
    return announceModel(state);
  }
  if (!['messages', 'retry', 'apply'].includes(word)) return report(help, 'plain');
  if (!branch) throw new UserError('Nothing has been asked yet. Ask a question first.');
  if (word === 'apply') return void (await applyAndReport(agent, branch));
  const { tree } = await agent.controller.open(branch);
  return word === 'retry' ? take(retryOf(tree, branch)) : printJson(reportOf(tree, branch).messages);
}
