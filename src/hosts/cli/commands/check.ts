import { type Advice, adviceOn } from '../../../agent-file/editing/advice';
import { maxFileBytes } from '../../../agent-file/names';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { formatProblem, type Problem, problemsOf } from '../../../base/problems';
import { countedInEnglish } from '../../../base/text';
import type { OpenAgent } from '../../../conversation/open-agent';
import { type Agent, onlyReads } from '../../../core/agent';
import { canRewind, mayWrite, type Tool } from '../../../core/log/setup';
import { modelLabel } from '../../../core/model-names';
import { toolKindLabel } from '../../../views/tool-facts';
import type { Flags } from '../options';
import { print, printJson, report } from '../terminal';

export async function check(opened: OpenAgent, flags: Flags, asTyped: (problem: Problem) => Problem): Promise<number> {
  const { agent, problems } = await opened.controller.check();
  const model = agent?.setup.model;
  const scriptProblems = model?.provider === 'script' ? await checkScript(opened, model.id) : [];
  const found = [...problems, ...scriptProblems, ...(agent ? await checkCopy(opened, agent) : [])].map(asTyped);
  const isGood = agent !== undefined && found.every(({ severity }) => severity !== 'error');
  for (const problem of found) report(formatProblem(problem), problem.severity);
  const tools = agent?.setup.tools ?? [];
  const advice = (agent ? await adviceFor(opened.file, agent) : []).map((each) => ({
    ...each,
    file: asTyped({ ...each, severity: 'warning' }).file,
  }));
  for (const { file, line, column, message, rule } of advice) {
    report(`${file}:${line}:${column}: advice: ${message} [${rule}]`, 'plain');
  }
  if (advice[0])
    report(`To silence advice, write "ignoreAdvice: [${advice[0].rule}]" in a tool or in the agent.`, 'plain');
  if (flags.json) printJson({ ok: isGood, problems: found, tools: tools.map(listed), advice });
  else if (isGood) {
    const what = agent.program ? `runs ${agent.program.command.join(' ')}` : countedInEnglish(tools.length, 'tool');
    print(`${agent.name} is ready: ${what}, model ${modelLabel(agent.setup.model)}`);
    const width = Math.max(0, ...tools.map(({ name }) => name.length));
    for (const tool of tools) {
      print(
        `  ${tool.name.padEnd(width)}  approval: ${tool.approval.padEnd(5)}  ${toolKindLabel(tool)}${tool.enabled ? '' : tool.unusable ? ', left out' : ', disabled'}`,
      );
    }
  }
  return isGood ? 0 : 2;
}

async function adviceFor(file: string, agent: Agent): Promise<Advice[]> {
  return adviceOn(await sourceOf(file), agent);
}

/** Only a warning, since cases with data of their own still run. */
async function checkCopy({ file, controller }: OpenAgent, agent: Agent): Promise<Problem[]> {
  try {
    if (agent.database && !onlyReads(agent)) await controller.data.requireCopyable?.(agent.database);
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return (await sourceOf(file)).locateAll([{ path: ['database'], message: error.message, warning: true }]);
  }
}

async function sourceOf(file: string): Promise<YamlSource> {
  return new YamlSource(file, await readTextFile(file, 'agent file', maxFileBytes).catch(() => ''));
}

function listed(tool: Tool): object {
  const { name, kind, enabled, approval } = tool;
  return { name, kind, enabled, writes: mayWrite(tool), rewound: canRewind(tool), approval };
}

async function checkScript(opened: OpenAgent, id: string | undefined): Promise<Problem[]> {
  try {
    await opened.script(id);
    return [];
  } catch (error) {
    return problemsOf(opened.file, error);
  }
}
