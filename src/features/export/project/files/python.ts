import type { Plan } from '../plan';
import { formatPatterns } from './format-patterns';
import { gitignoreOf, modelVariable, noAddress, noModel } from './shared';
import { Code, Fields, needsDedent, type Source, sourceOf } from './source-text';
import { contextOf, type Declarations, knownContext, secretNumbers } from './tool-code';

export const strandsPython = 'strands-agents==1.70.0';
export const pythonPackages = ['pysqlite3==0.6.2', 'jsonschema==4.26.0'];

const python = (value: Source, margin = ''): string => sourceOf(value, 'python', margin);
const lines = (...all: (string | false | undefined)[]): string => all.filter((line) => line).join('\n');
const untyped = '  # type: ignore[import-untyped, unused-ignore]';
const dedentImport = 'from textwrap import dedent';

/** The files of a Python project that differ from agent to agent. */
export function pythonFiles(plan: Plan, declarations: Declarations): Record<string, string> {
  const strands = plan.model.provider === 'openai' ? strandsPython.replace('==', '[openai]==') : strandsPython;
  return {
    'main.py': mainFile(plan),
    'tools.py': toolsFile(declarations),
    'settings.py': settingsFile(plan),
    'requirements.txt': `${[strands, ...pythonPackages].join('\n')}\n`,
    '.gitignore': gitignoreOf(plan, ['.venv/', '__pycache__/']),
  };
}

function mainFile(plan: Plan): string {
  const { model } = plan;
  const system = plan.agent.setup.system ?? null;
  const isOpenAi = model.provider === 'openai';
  const { imports, value } = isOpenAi ? openAiModel(plan) : bedrockModel(plan);
  const context = contextOf(
    plan,
    (variable, isNumber) => `${isNumber ? 'number_in' : 'os.environ.get'}("${variable}")`,
  );
  const required = plan.lacksModel
    ? [modelVariable, noModel(plan)]
    : plan.needsAddress && ['OPENAI_BASE_URL', noAddress];
  const guard = required
    ? `    if not os.environ.get("${required[0]}"):\n        raise ValueError(${python(required[1] ?? '')})\n`
    : '';
  const hasNumbers = secretNumbers(plan).length > 0;
  const hasTexts = [...plan.contextVariables.values()].filter(Boolean).length > secretNumbers(plan).length;
  const standard = lines(
    (required || hasTexts) && 'import os',
    'import sys',
    needsDedent([system, value, context]) && dedentImport,
  );
  return `"""The agent: its prompt, its model and its tools. Run it with a question."""

${standard}

${lines(
  model.profile && !isOpenAi && `import boto3${untyped}`,
  model.idleSeconds !== undefined && !isOpenAi && `from botocore.config import Config${untyped}`,
  'from strands import Agent',
  imports,
  'from strands.tools.executors import SequentialToolExecutor',
)}

import settings
from toolkit import terminal
from toolkit.checks import Approver
${hasNumbers ? 'from toolkit.context import number_in\n' : ''}from toolkit.limited_agent import LimitedAgent
from toolkit.tool import Context
from toolkit.toolbox import Toolbox
from tools import TOOLS

SYSTEM_PROMPT = ${python(system)}


def create_model() -> Model:
${guard}    return ${python(value, '    ')}


def create_agent(context: Context | None = None, approve: Approver = terminal.ask) -> Agent:
    """The context says who is asking, and must have each of settings.REQUIRED_CONTEXT."""
    toolbox = Toolbox(TOOLS, context, approve)
    agent = LimitedAgent(
        name=settings.NAME,
        model=create_model(),
        system_prompt=SYSTEM_PROMPT,
        # A call may need the rows that the one before it wrote.
        tool_executor=SequentialToolExecutor(),
        context_manager=False,
        callback_handler=None,
    )
    toolbox.add_to(agent)
    return agent


if __name__ == "__main__":
    # For trying the agent from a terminal. An application gives its own.
    trial_context: Context = ${python(context, '    ')}
    sys.exit(terminal.run(create_agent, trial_context))
`;
}

function bedrockModel({ model, lacksModel, inference, extraRequestFields }: Plan): { imports: string; value: Fields } {
  const { id, region, profile, idleSeconds, guardrail, cache } = model;
  const value = new Fields('BedrockModel', {
    modelId: lacksModel ? new Code(`os.environ["${modelVariable}"]`) : id,
    regionName: profile ? undefined : region,
    botoSession: profile ? new Fields('boto3.Session', { profileName: profile, regionName: region }) : undefined,
    botoClientConfig: idleSeconds === undefined ? undefined : new Fields('Config', { readTimeout: idleSeconds }),
    // Unless it is told None, Strands asks for the most that the model can write.
    maxTokens: null,
    ...inference,
    additionalRequestFields: extraRequestFields,
    guardrailId: guardrail?.id,
    guardrailVersion: guardrail?.version,
    cacheConfig: cache ? new Fields('CacheConfig', { strategy: 'auto' }) : undefined,
  });
  return { imports: `from strands.models import BedrockModel${cache ? ', CacheConfig' : ''}, Model`, value };
}

function openAiModel(plan: Plan): { imports: string; value: Fields } {
  const { id, idleSeconds } = plan.model;
  const clientArgs = {
    ...(plan.needsAddress && { base_url: new Code('os.environ["OPENAI_BASE_URL"]') }),
    ...(idleSeconds !== undefined && { timeout: idleSeconds }),
  };
  const value = new Fields('OpenAIModel', { modelId: id ?? '', clientArgs, params: plan.openAiParameters });
  return { imports: 'from strands.models import Model\nfrom strands.models.openai import OpenAIModel', value };
}

function toolsFile({ servers, tools, imports }: Declarations): string {
  const usesDedent = needsDedent(tools) || servers.some((server) => server.includes('dedent("""'));
  return `${[
    '"""The tools. In SQL, :name is an argument and $name a value of the context. In a result, {name} is a column."""',
    usesDedent && dedentImport,
    lines(...imports.map(([file, names]) => `from toolkit.${file} import ${names.join(', ')}`)),
    ...servers,
    `TOOLS: list[Tool] = ${python(tools)}`,
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}

function settingsFile(plan: Plan): string {
  const { name, setup } = plan.agent;
  const { limits, toolChoice } = setup;
  const database = plan.databaseFile ? `str(FOLDER / ${python(plan.databaseFile)})` : '":memory:"';
  const turnLimits = { turns: limits.modelCalls, ...(limits.turnTokens && { total_tokens: limits.turnTokens }) };
  return `"""Where the data is, what the context holds, and the limits."""

${lines('import os', 'from pathlib import Path', needsDedent(name) && dedentImport)}

from strands.types.agent import Limits
from strands.types.tools import ToolChoice

NAME = ${python(name)}
FOLDER = Path(__file__).resolve().parent
DATABASE = os.path.abspath(os.environ["AGENT_DB"]) if os.environ.get("AGENT_DB") else ${database}
FOREIGN_KEYS = ${python(setup.foreignKeys)}

# The context holds values that the application knows and the model cannot set.
REQUIRED_CONTEXT: list[str] = ${python(Object.keys(plan.agent.context))}
# For --set: the names that it takes (None for any), and those that are numbers even while their variables are not set.
KNOWN_CONTEXT: list[str] | None = ${python(knownContext(plan) ?? null)}
SECRET_NUMBERS: list[str] = ${python(secretNumbers(plan))}
# Hidden in what code returns, as are variables that are named like credentials.
SECRET_VARIABLES: list[str] = ${python([...plan.variables.secret])}

TURN_LIMITS: Limits = ${python(turnLimits)}
TOOL_SECONDS: float = ${limits.toolSeconds}
MAX_ROWS = ${limits.rows}
MAX_RESULT_BYTES = ${limits.resultBytes}

USE_TOOLS = ${python(toolChoice !== 'none')}
# For a turn's first reply: what the model is made to call, and the only tool that may run.
FIRST_CHOICE: ToolChoice | None = ${python(plan.firstChoice ?? null)}
FIRST_TOOL: str | None = ${python(typeof toolChoice === 'object' ? toolChoice.tool : null)}

# A pattern for each format in the tools' schemas. Most are those of ajv-formats (MIT).
FORMATS: dict[str, str] = ${python(formatPatterns(plan.tools))}
`;
}
