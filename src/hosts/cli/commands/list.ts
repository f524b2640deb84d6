import { countedInEnglish, formatBytes, localTime, summarize } from '../../../base/text';
import type { OpenAgent } from '../../../conversation/open-agent';
import { agentCommand, jsonFlag, withAgent } from '../program';
import { print, printJson, report } from '../terminal';
import { reportLeftBehind } from './show';

export function addListCommand(): void {
  agentCommand('list', "list the agent's conversations and their size, newest first")
    .option(...jsonFlag)
    .action((path, flags) => withAgent(path, (agent) => list(agent, flags)));
}

async function list(agent: OpenAgent, { json }: { json?: boolean }): Promise<number> {
  const inventory = await agent.inventory();
  const { conversations } = inventory;
  if (json) printJson(inventory);
  else if (conversations.length === 0) report(`${agent.file} has no conversations yet. "spotter chat" starts one.`);
  else {
    for (const { id, title, at, branches, error, bytes, sharedBytes } of conversations) {
      const shared = sharedBytes > 0 ? `+ ${formatBytes(sharedBytes)} shared` : '';
      const size = `${formatBytes(bytes).padStart(8)} ${shared.padEnd(17)}`;
      print(`${id}  ${localTime(at)}  ${size}  ${error ? '(cannot be read)' : summarize(title, 60)}`);
      if (branches.length > 1) print(`  branches: ${branches.join(', ')}`, 'plain');
    }
    print(`${countedInEnglish(conversations.length, 'conversation')}, ${formatBytes(inventory.bytes)} in all.`);
  }
  for (const { error } of conversations) if (error) report(error, 'warning');
  await reportLeftBehind(agent);
  return 0;
}
