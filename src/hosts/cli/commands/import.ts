import { UserError } from '../../../base/errors';
import { countedInEnglish } from '../../../base/text';
import type { OpenAgent } from '../../../conversation/open-agent';
import { textOfSource } from '../../../features/import/history-source';
import { importHistory } from '../../../features/import/import-history';
import { maxImportBytes } from '../../../features/import/limits';
import { readHistory } from '../../../features/import/read-history';
import { ageOf } from '../../../views/data/branch-age';
import { reportOf } from '../../../views/report';
import type { Flags } from '../options';
import { agentCommand, jsonFlag, withAgent } from '../program';
import { readStandardInput } from '../standard-input';
import { prepareData, reportAge } from '../starting-data';
import { print, printJson, report } from '../terminal';

export function addImportCommand(): void {
  agentCommand('import', 'import a conversation from elsewhere, to inspect, continue and rerun')
    .argument('<file>', "a library's messages, as JSON or as printed, or an OTLP export; - is standard input")
    .option(...jsonFlag)
    .action((path, file, flags) => withAgent(path, (agent) => importFile(agent, file, flags)));
}

async function importFile({ controller }: OpenAgent, file: string, flags: Flags): Promise<number> {
  const history =
    file === '-' ? readHistory(await pipedHistory(), '<stdin>') : readHistory(await textOfSource({ path: file }), file);
  const start = await prepareData(controller, flags);
  const { branch, notes } = await importHistory(controller, history);
  reportAge(ageOf(start));
  if (flags.json) printJson(reportOf((await controller.open(branch)).tree, branch));
  else print(`Imported ${countedInEnglish(history.messages, 'message')} as branch ${branch}.`);
  for (const note of notes) report(note, 'warning');
  if (!flags.json && !(await controller.agent()).program)
    report('"spotter show" lists its steps, and "spotter rerun" takes one again.', 'plain');
  return 0;
}

async function pipedHistory(): Promise<string> {
  const text = await readStandardInput(maxImportBytes);
  if (text !== undefined) return text;
  throw new UserError(`The input is larger than the limit of ${maxImportBytes / 2 ** 20} MB. Make it smaller.`);
}
