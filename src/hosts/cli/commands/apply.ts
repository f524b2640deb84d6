import { resolve } from 'node:path';
import { UserError } from '../../../base/errors';
import type { OpenAgent } from '../../../conversation/open-agent';
import { versionLines } from '../../../data/display/row-versions';
import { redoneViews } from '../../../views/data/redone';
import { type ApplyFlags, applyAndReport } from '../apply-branch';
import { type Flags, runOptionsOf } from '../options';
import { print, printJson, report } from '../terminal';
import { reportBranch, runTurn } from '../turn';

export async function apply(
  agent: OpenAgent,
  branch: string,
  flags: Flags & ApplyFlags & { redo?: boolean; saveAs?: string },
): Promise<number> {
  if (flags.redo) return redo(agent, branch, flags);
  if (flags.approve || flags.set) throw new UserError('--approve and --set are for --redo. An apply runs no tool.');
  if (flags.saveAs !== undefined) {
    const file = resolve(flags.saveAs);
    await agent.controller.saveAs(branch, file);
    if (flags.json) printJson({ status: 'saved', file });
    else print(`Saved the branch's database as ${flags.saveAs}.`);
    return 0;
  }
  const result = await applyAndReport(agent, branch, flags);
  if (flags.json) printJson(result);
  return result.error ? 1 : 0;
}

async function redo(agent: OpenAgent, branch: string, flags: Flags): Promise<number> {
  const { controller } = agent;
  const result = await runTurn(agent, { kind: 'redo', branch }, await runOptionsOf(controller, flags), true);
  const out = flags.json ? report : print;
  for (const { call, verdict, rows } of redoneViews((await controller.open(branch)).tree, result.branch)) {
    out(`${call}: ${verdict}`, rows.length > 0 ? 'warning' : undefined);
    for (const line of rows.flatMap(versionLines)) out(line);
  }
  if (flags.json) printJson(result);
  else await reportBranch(agent, result.branch);
  return result.status === 'answered' ? 0 : 1;
}
