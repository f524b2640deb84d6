import type { OpenAgent } from '../../compose';
import { mayWrite, toolNature } from '../../conversation/views/tool-facts';
import { isRewound, type Tool } from '../../core/agent';
import { UserError } from '../../core/errors';
import { modelLabel } from '../../core/model-names';
import { BadFile, fileProblem, formatProblem, type Problem } from '../../core/problems';
import { count } from '../../core/text';
import type { Flags } from '../options';
import { print, printJson, report } from '../terminal';

export async function check(opened: OpenAgent, flags: Flags, asTyped: (problem: Problem) => Problem): Promise<number> {
  const { agent, problems } = await opened.controller.ports.load();
  const model = agent?.setup.model;
  const scriptProblems = model?.provider === 'script' ? await checkScript(opened, model.id) : [];
  const found = [...problems, ...scriptProblems].map(asTyped);
  const isGood = agent !== undefined && scriptProblems.length === 0;
  for (const problem of found) report(formatProblem(problem), problem.severity);
  const tools = agent?.setup.tools ?? [];
  if (flags.json) printJson({ ok: isGood, problems: found, tools: tools.map(listed) });
  else if (isGood) {
    print(`${agent.name} is ready: ${count(tools.length, 'tool')}, model ${modelLabel(agent.setup.model)}`);
    const width = Math.max(0, ...tools.map(({ name }) => name.length));
    for (const tool of tools) {
      print(
        `  ${tool.name.padEnd(width)}  approval: ${tool.approval.padEnd(5)}  ${toolNature(tool)}${tool.enabled ? '' : ', disabled'}`,
      );
    }
  }
  return isGood ? 0 : 2;
}

function listed(tool: Tool): object {
  const { name, kind, enabled, approval } = tool;
  return { name, kind, enabled, writes: mayWrite(tool), rewound: isRewound(tool), approval };
}

async function checkScript(opened: OpenAgent, id: string | undefined): Promise<Problem[]> {
  try {
    await opened.script(id);
    return [];
  } catch (error) {
    if (error instanceof BadFile) return error.problems;
    if (error instanceof UserError) return [fileProblem(opened.file, error.message)];
    throw error;
  }
}
