import { resolve } from 'node:path';
import type { OpenAgent } from '../../compose';
import { applyAndReport } from '../applying';
import { print, printJson } from '../terminal';

export async function apply(
  agent: OpenAgent,
  branch: string,
  flags: { json?: boolean; dryRun?: boolean; saveAs?: string },
): Promise<number> {
  if (flags.saveAs !== undefined) {
    const file = resolve(flags.saveAs);
    await agent.controller.saveAs(branch, file);
    if (flags.json) printJson({ status: 'saved', file });
    else print(`Saved the branch's database as ${flags.saveAs}.`);
    return 0;
  }
  const result = await applyAndReport(agent, branch, flags.dryRun ?? false);
  if (flags.json) printJson(result);
  return result.error ? 1 : 0;
}
