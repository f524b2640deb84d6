import { join } from 'node:path';
import { Option } from 'commander';
import type { OpenAgent } from '../../../conversation/open-agent';
import { type ExportRequest, exportAgent, formats } from '../../../features/export/export';
import { agentCommand, host, jsonFlag, withAgent } from '../program';
import { print, printJson, report } from '../terminal';

export function addExportCommand(): void {
  agentCommand('export', 'write the agent as a Strands project, or a branch as messages or traces')
    .addOption(new Option('--format <format>', 'what to write').choices(formats).makeOptionMandatory())
    .option('--branch <branch>', 'the branch to write (default: the latest), or whose data a project gets')
    .requiredOption('--out <path>', 'a new folder for a project, else a new file')
    .showHelpAfterError(`Give --out PATH and --format, one of: ${formats.join(', ')}. --help says more.`)
    .option(...jsonFlag)
    .action((path, flags) => withAgent(path, (agent) => runExport(agent, flags)));
}

async function runExport(agent: OpenAgent, flags: ExportRequest & { json?: boolean }): Promise<number> {
  const exported = await exportAgent(agent, flags, host.root);
  const { format, branch, notes } = exported;
  if (flags.json) printJson(exported);
  else if (format === 'messages' || format === 'otlp') print(`Wrote branch ${branch} to ${flags.out}.`);
  else {
    const data = branch ? `, with the data of branch ${branch}` : '';
    print(`Wrote a Strands project to ${flags.out}${data}. ${join(flags.out, 'README.md')} says how to run it.`);
  }
  if (notes.length > 0) report(['Not carried over:', ...notes].join('\n- '), 'warning');
  return 0;
}
