import { createRequire } from 'node:module';
import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { countedInEnglish, summarize } from '../../../base/text';
import { onlyProgramRunsTools } from '../../../conversation/drivers/program/errors';
import type { OpenAgent } from '../../../conversation/open-agent';
import { argumentSummary } from '../../../core/log/calls';
import { isServer } from '../../../core/ports/database-source';
import type { ToolServer } from '../../../features/mcp/server';
import { ClientSession } from '../../../features/mcp/session';
import { listedTools, ToolList } from '../../../features/mcp/tool-list';
import { ageOf } from '../../../views/data/branch-age';
import { outcomeState } from '../../../views/labels';
import { type Flags, runOptionsOf } from '../options';
import { host, toolCommand, withAgent } from '../program';
import { reportAge } from '../starting-data';
import { report, reportActivity, stoppable } from '../terminal';

const onACopy =
  "Tools work on a copy of the database. Later calls see earlier writes, but the user's database has none of them until the user applies this session in Spotter. Say so when you report a write.";
const onTheFile = "Each write is applied to the user's database as soon as it is approved.";

export function addMcpCommand(): void {
  toolCommand('mcp', "serve the agent's tools to an MCP client, over standard input and output")
    .option('--apply', "write each call's row changes to the database at once")
    .action((path, flags) => withAgent(path, (agent) => serve(agent, flags)));
}

async function serve({ controller, file }: OpenAgent, flags: Flags): Promise<number> {
  const session = new ClientSession(controller, {
    file,
    context: (await runOptionsOf(controller, flags)).context,
    approve: flags.approve ?? false,
    apply: flags.apply ?? false,
    onCall: (call, branch) =>
      report(`${summarize(call.name, 64)}(${argumentSummary(call)})  ${outcomeState(call).text}  [${branch}]`, 'plain'),
  });
  const agent = await session.agent();
  if (agent.program) throw onlyProgramRunsTools();
  if (session.appliesAtOnce(agent)) controller.requireApply(agent);
  controller.onChange((change) => {
    if (change.kind === 'delta' && change.delta.kind === 'activity' && isServer(agent.database))
      reportActivity(change.delta);
    if (change.kind === 'event' && change.event.type === 'start') reportAge(ageOf(change.event.data));
  });
  const warn = (text: string): void => report(text, 'warning');
  const aboutData = agent.database ? ` ${session.appliesAtOnce(agent) ? onTheFile : onACopy}` : '';
  const server = new (loadServer().ToolServer)({
    name: agent.name,
    instructions: `The tools of the agent ${agent.name}, served by Spotter.${aboutData}`,
    list: () => toolList.current(),
    call: (name, input, caller) => session.call(name, input, caller),
    warn,
  });
  const toolList: ToolList = new ToolList(file, agent, {
    load: () => session.agent(),
    onChange: () => server.toolsChanged(),
    warn,
  });
  report(
    `Serving ${countedInEnglish(listedTools(agent).length, 'tool')} of ${agent.name} over standard input and output.`,
    'plain',
  );
  await stoppable(
    () => server.stop(),
    () => server.serve(),
  );
  await toolList.dispose();
  const notice = await session.unappliedNotice();
  if (notice) warn(notice);
  return 0;
}

function loadServer(): { ToolServer: typeof ToolServer } {
  const bundle = join(host.root, 'dist', 'mcp-server.js');
  try {
    return createRequire(bundle)(bundle);
  } catch (error) {
    throw new UserError(`${bundle} could not be loaded: ${messageOf(error).split('\n')[0]}. Install Spotter again.`);
  }
}
