import { basename, dirname, join, relative } from 'node:path';
import { countedInEnglish, localTime, summarize } from '../../../base/text';
import { givenInForce, givenNotice } from '../../../conversation/given-context';
import type { OpenAgent } from '../../../conversation/open-agent';
import { argumentSummary } from '../../../core/log/calls';
import { turnsOf } from '../../../core/log/fold';
import { textOf } from '../../../core/log/messages';
import type { ModelStep } from '../../../core/log/turns';
import { modelLabel } from '../../../core/model-names';
import { changesView } from '../../../data/display/row-changes';
import { branchOriginText } from '../../../views/branch-origin';
import { ageOfBranch } from '../../../views/data/branch-age';
import { discardText } from '../../../views/endings';
import { callState, noteWording, replyFacts } from '../../../views/labels';
import { type Provenance, provenanceOf } from '../../../views/provenance/provenance';
import { reportOf } from '../../../views/report';
import type { Flags } from '../options';
import { reportProgram } from '../program-run';
import { reportAge } from '../starting-data';
import { print, printJson, report } from '../terminal';
import { indent, printCall, printChanges, printProvenance, warnIfDamaged } from '../transcript';

export async function show(agent: OpenAgent, branch: string | undefined, flags: Flags): Promise<number> {
  if (branch === undefined) return list(agent, flags);
  const log = await agent.controller.open(branch);
  warnIfDamaged(log);
  if (flags.json) {
    printJson(reportOf(log.tree, branch));
    return 0;
  }
  const notice = givenNotice(givenInForce(log.tree.path(branch)));
  if (notice) report(notice, 'plain');
  reportAge(ageOfBranch(log.tree, branch));
  const turns = turnsOf(log.tree, branch);
  const provenance = provenanceOf(turns);
  for (const turn of turns) {
    print(`> ${turn.event.text}  [${turn.key}]`, 'held');
    for (const item of turn.items) {
      if (item.kind === 'reply') printReply(item, provenance.get(item.key));
      else {
        const { title, text, tone } = noteWording(item.event, item.isOver);
        print(`  ${[title, text].filter(Boolean).join(': ')}`, tone);
        if (item.event.type === 'changes') printChanges(print, changesView(item.event.changes));
      }
    }
    print('');
  }
  reportProgram(log.tree, branch);
  return 0;
}

function printReply({ event, setup, calls }: ModelStep, provenance: Provenance | undefined): void {
  const model = event.author ? '' : `${setup ? modelLabel(setup.model) : 'model'} · `;
  const discarded = event.discarded ? `  discarded: ${discardText(event.discarded)}` : '';
  print(`  ${model}${replyFacts({ event, setup })}  [${event.id}]${discarded}`, 'plain');
  if (textOf(event.content)) print(indent(textOf(event.content), '  '));
  printProvenance(print, provenance);
  for (const step of calls) {
    if (step.record && step.step) printCall(print, step.record, step.step);
    else print(`  → ${step.call.name}(${argumentSummary(step.call)})  ${callState(step).text}`, 'plain');
  }
}

async function list(agent: OpenAgent, flags: Flags): Promise<number> {
  const { controller, file } = agent;
  const trees = (await controller.list()).flatMap(({ log, error }) => {
    if (!log) report(error, 'warning');
    return log?.tree ?? [];
  });
  const branches = trees.flatMap((tree) =>
    tree.branches.map((branch) => ({
      branch,
      title: tree.title,
      at: tree.head(branch)?.at ?? '',
      origin: tree.branches.length > 1 ? branchOriginText(tree, branch) : undefined,
    })),
  );
  if (flags.json) printJson({ branches: branches.map(({ origin: _origin, ...listed }) => listed) });
  else if (branches.length === 0) report(`${file} has no conversations yet. "spotter chat" starts one.`);
  else {
    for (const { branch, title, at, origin } of branches)
      print(`${branch.padEnd(12)}  ${localTime(at)}  ${summarize(title, 70)}${origin ? `  (${origin})` : ''}`);
  }
  await reportLeftBehind(agent);
  return 0;
}

export async function reportLeftBehind({ file, leftBehind }: OpenAgent): Promise<void> {
  for (const { agentFile, folder, conversations } of await leftBehind()) {
    const [from, to] = [folder, join(dirname(folder), basename(file))].map((path) => relative('.', path));
    const gone = `${basename(agentFile)} is gone, and left ${countedInEnglish(conversations, 'conversation')} in ${from}.`;
    report(`${gone} If it was renamed to this file, move that folder's files to ${to}.`, 'warning');
  }
}
