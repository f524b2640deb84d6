import { UserError } from '../../../base/errors';
import { countedInEnglish, formatBytes } from '../../../base/text';
import type { OpenAgent } from '../../../conversation/open-agent';
import { agentCommand, jsonFlag, withAgent } from '../program';
import { print, printJson, report } from '../terminal';

export function addPruneCommand(): void {
  agentCommand('prune', 'free the snapshots, copies and servers that no conversation needs')
    .option('--keep <n>', "first delete all but the agent's newest N conversations")
    .option(...jsonFlag)
    .action((path, flags) => withAgent(path, (agent) => prune(agent, flags)));
}

async function prune(agent: OpenAgent, { keep, json }: { keep?: string; json?: boolean }): Promise<number> {
  if (keep !== undefined && !/^\d+$/.test(keep))
    throw new UserError(`--keep takes a whole number, 0 or more, and not "${keep}".`);
  const pruned = await agent.prune(keep === undefined ? undefined : Number(keep));
  const freed = [
    [pruned.conversations, 'conversation'],
    [pruned.snapshots, 'snapshot'],
    [pruned.drafts, 'unfinished file'],
    [pruned.folders, 'temporary folder'],
    [pruned.databases, 'database'],
    [pruned.servers, 'private server'],
  ] as const;
  const parts = freed.flatMap(([amount, noun]) => (amount > 0 ? countedInEnglish(amount, noun) : []));
  if (json) printJson(pruned);
  else print(parts.length > 0 ? `Freed ${formatBytes(pruned.bytes)}: ${parts.join(', ')}.` : 'Nothing to free.');
  if (pruned.tooNew > 0) {
    const kept = countedInEnglish(pruned.tooNew, 'snapshot');
    report(`Kept ${kept}, which a running Spotter may be about to use.`);
  }
  for (const warning of pruned.warnings) report(warning, 'warning');
  return pruned.warnings.length > 0 ? 1 : 0;
}
