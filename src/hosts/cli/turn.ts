import { countedInEnglish } from '../../base/text';
import { fileChangedNotice, isAutoApplied, unappliedLabel, unappliedOf } from '../../conversation/apply/unapplied';
import type { Change, Command, RunOptions } from '../../conversation/commands';
import { NothingRecorded } from '../../conversation/drivers/program/errors';
import { givenInForce, givenNotice } from '../../conversation/given-context';
import { needsAnotherModel } from '../../conversation/models/model-options';
import type { OpenAgent } from '../../conversation/open-agent';
import { pathBefore, targetOf } from '../../conversation/opening';
import { argumentSummary } from '../../core/log/calls';
import type { EventOf } from '../../core/log/events';
import { stateOf, turnsOf } from '../../core/log/fold';
import { textOf } from '../../core/log/messages';
import { callsIn, isNote, repliesIn } from '../../core/log/turns';
import type { Answer } from '../../core/loop/gate';
import { isServer } from '../../core/ports/database-source';
import { ageOf, ageOfBranch } from '../../views/data/branch-age';
import { discardText } from '../../views/endings';
import { noteWording } from '../../views/labels';
import { provenanceOf } from '../../views/provenance/provenance';
import { type Report, reportOf } from '../../views/report';
import { spendingInTurns, spendingText } from '../../views/spending';
import { applyAndReport } from './apply-branch';
import { askApproval } from './approval';
import { offerModels, prepareModel } from './model-setup';
import { type Flags, runOptionsOf } from './options';
import { programOptions, reportNothingRecorded, reportProgram } from './program-run';
import { prepareData, reportAge } from './starting-data';
import { print, printJson, report, reportActivity, stoppable, write } from './terminal';
import { printCall, printProvenance, warnIfDamaged } from './transcript';

/** What `run` and `rerun` have in common. Resolves to the exit status. */
export async function runOnce(agent: OpenAgent, command: Command, flags: Flags): Promise<number> {
  const options = { ...(await runOptionsOf(agent.controller, flags, targetOf(command))), ...programOptions(flags) };
  options.model = await agent.controller.modelChoiceFor(command, options);
  await prepareModel(agent, (await agent.controller.agent(options)).setup.model, flags.download ?? false);
  if (flags.fresh) await prepareData(agent.controller, flags);
  if (command.kind === 'rerun') await reportAgeAtRerun(agent, command.step);
  else await warnBeforeGoingOn(agent, 'branch' in command ? command.branch : undefined, command.kind === 'redo');
  await reportGiven(agent, command, options);
  const result = await runTurn(agent, command, options, flags.json ?? false).catch((error: unknown) => {
    if (!(error instanceof NothingRecorded)) throw error;
    reportNothingRecorded(error, flags);
  });
  if (!result) return 1;
  const isAnswered = result.status === 'answered';
  const applied = flags.apply && isAnswered ? await applyAndReport(agent, result.branch) : undefined;
  if (flags.json) printJson(flags.apply ? { ...result, applied: applied ?? null } : result);
  else await reportBranch(agent, result.branch);
  return isAnswered && !applied?.error ? 0 : 1;
}

export async function warnBeforeGoingOn(
  { controller }: OpenAgent,
  branch: string | undefined,
  isRedo = false,
): Promise<void> {
  if (!branch) return;
  const log = await controller.open(branch);
  warnIfDamaged(log);
  const { tree } = log;
  const agent = await controller.agent();
  // A server in use has always changed, so its copy's age says more.
  if (isServer(agent.database)) return reportAge(isRedo ? undefined : ageOfBranch(tree, branch));
  if (!isAutoApplied(tree, branch, agent) && (await controller.hasFileChanged(tree, branch, agent))) {
    report(`${fileChangedNotice} Leave out --continue to start from the file as it is now.`, 'warning');
  }
}

async function reportAgeAtRerun({ controller }: OpenAgent, step: string): Promise<void> {
  const tree = (await controller.find(step))?.tree;
  const branch = tree?.event(step)?.branch;
  const age = tree && branch ? ageOfBranch(tree, branch) : undefined;
  reportAge(age?.kind === 'live' ? { ...age, isRerun: true } : age);
}

/** The context values that the branch keeps from before, other than those given now. */
export async function reportGiven(
  { controller }: OpenAgent,
  command: Command,
  { context = {} }: RunOptions,
): Promise<void> {
  const target = targetOf(command);
  const log = await controller.find(target);
  const kept = Object.entries(log ? givenInForce(pathBefore(command, log.tree)) : {}).filter(
    ([name]) => !Object.hasOwn(context, name),
  );
  const notice = givenNotice(Object.fromEntries(kept));
  if (notice) report(notice, 'warning');
}

export async function reportBranch({ controller }: OpenAgent, branch: string): Promise<void> {
  const { tree } = await controller.open(branch);
  const { changes } = unappliedOf(tree, branch);
  const spending = spendingText(spendingInTurns(turnsOf(tree, branch)));
  if (spending) report(`Tokens: ${spending}`, 'plain');
  reportProgram(tree, branch);
  report(`Branch: ${branch}`, 'plain');
  if (changes)
    report(`${unappliedLabel(changes)}: see "spotter apply${changes.snapshot ? ' --save-as' : ''}".`, 'plain');
}

/** Runs a command until its turn ends, showing each step and answering each stop. */
export async function runTurn(
  agent: OpenAgent,
  command: Command,
  options: RunOptions,
  isQuiet: boolean,
): Promise<Report> {
  const { controller } = agent;
  // A program prints its model's words by itself.
  const { program } = await controller.agent();
  const isStreamed = Boolean(process.stdout.isTTY) && !isQuiet && !program;
  const unsubscribe = controller.onChange(progressPrinter(isStreamed, Boolean(program), options));
  try {
    for (let next = command; ; ) {
      const branch = await stoppable(
        () => void controller.stopAll(),
        () => controller.run(next, options),
      );
      const { tree } = await controller.open(branch);
      const { held, turn, setup } = stateOf(tree, branch);
      const answer = held && (await answerFor(held.event, options));
      if (held && answer) {
        next = { kind: 'answer', stop: held.event.id, answer };
        continue;
      }
      if (held) await controller.stop(branch);
      const result = reportOf(tree, branch);
      const isShown = ['answered', 'cut_off', 'blocked'].includes(result.status);
      if (!isStreamed && !isQuiet && !program && isShown && result.answer) print(result.answer);
      const turns = turnsOf(tree, branch);
      const lastReply = repliesIn(turns.slice(-1)).at(-1);
      if (!isQuiet && isShown && lastReply) printProvenance(report, provenanceOf(turns).get(lastReply.key));
      for (const step of callsIn(turns.slice(-1)).filter(({ repeats }) => repeats === 1)) {
        report(`The model repeated its call ${step.call.name}(${argumentSummary(step.call)}).`, 'warning');
      }
      if (result.error) report(result.error.message, result.status === 'failed' ? 'error' : 'warning');
      if (setup && needsAnotherModel(turn?.ending?.failure)) await offerModels(agent, setup.model);
      return result;
    }
  } finally {
    unsubscribe();
  }
}

/** The terminal has no step mode, so a stop left by the editor is continued. */
async function answerFor({ stop }: EventOf<'hold'>, { approvals }: RunOptions): Promise<Answer | undefined> {
  if (stop.at !== 'approval') return { action: 'continue' };
  return approvals === 'ask' ? askApproval(stop.call) : { action: approvals === 'grant' ? 'approve' : 'deny' };
}

function progressPrinter(isStreamed: boolean, isProgram: boolean, { approvals }: RunOptions): (change: Change) => void {
  let isMidLine = false;
  return (change) => {
    if (change.kind === 'delta' && change.delta.kind === 'activity') reportActivity(change.delta);
    if (change.kind === 'delta' && change.delta.kind === 'text' && isStreamed) {
      write(process.stdout, change.delta.text);
      isMidLine = !change.delta.text.endsWith('\n');
    }
    if (change.kind !== 'event') return;
    if (isMidLine) print('');
    isMidLine = false;
    const { event } = change;
    if (event.type === 'start') reportAge(ageOf(event.data), true);
    else if (event.type === 'applied')
      report(`    Applied ${countedInEnglish(event.rows, 'row change')} to the database.`, 'good');
    else if (event.type === 'result' && !event.call.imported) {
      printCall(report, event.call, event.id);
      if (event.call.outcome === 'denied' && approvals === 'refuse')
        report('    There is no terminal to ask. --approve approves what the agent file allows.', 'plain');
    } else if (isNote(event)) {
      if (event.type === 'changes' && event.isKnown) return;
      const { title, text } = noteWording(event);
      report(`${title}: ${text}`, ['request', 'changes'].includes(event.type) ? 'plain' : 'warning');
    } else if (event.type === 'reply' && event.discarded)
      report(`Reply discarded: ${discardText(event.discarded)}.`, 'warning');
    else if (
      event.type === 'reply' &&
      !isStreamed &&
      !isProgram &&
      event.stopReason === 'tool_use' &&
      textOf(event.content)
    ) {
      report(textOf(event.content), 'plain');
    }
  };
}
