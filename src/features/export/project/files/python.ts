import type { Plan } from '../plan';
import { formatSchemas } from './format-schemas';
import {
  contextSettings,
  gitignoreText,
  missingAddressMessage,
  missingModelMessage,
  modelVariable,
  promptFile,
  toolsHeading,
} from './shared';
import { Code, FunctionCall, type Source, toSource } from './source-text';
import { serverAssignments, toolCode, usedHelpers } from './tool-code';

export const strandsPython = 'strands-agents==1.70.0';
export const pythonPackages = {
  sqlite: 'pysqlite3==0.6.2',
  postgres: 'psycopg[binary]==3.3.11',
  always: 'jsonschema==4.26.0',
};

const python = (value: Source, margin = ''): string => toSource(value, 'python', margin);
const lines = (...all: (string | false | undefined)[]): string => all.filter((line) => line).join('\n');
const untyped = '  # type: ignore[import-untyped, unused-ignore]';

/** The files of a Python project that differ from agent to agent. */
export function pythonFiles(plan: Plan): Record<string, string> {
  const strands = plan.model.provider === 'openai' ? strandsPython.replace('==', '[openai]==') : strandsPython;
  return {
    'main.py': mainFile(plan),
    'tools.py': toolsFile(plan),
    'settings.py': settingsFile(plan),
    'requirements.txt': `${[strands, pythonPackages[plan.postgres ? 'postgres' : 'sqlite'], pythonPackages.always].join('\n')}\n`,
    '.gitignore': gitignoreText(plan, ['.venv/', '__pycache__/']),
  };
}

function mainFile(plan: Plan): string {
  const { model } = plan;
  const system = plan.agent.systemFile
    ? new Code(`(settings.FOLDER / "${promptFile}").read_text("utf-8")`)
    : (plan.agent.setup.system ?? null);
  const isOpenAi = model.provider === 'openai';
  const { imports, value } = isOpenAi ? openAiModel(plan) : bedrockModel(plan);
  const required = plan.lacksModel
    ? [modelVariable, missingModelMessage(plan)]
    : plan.needsAddress && ['OPENAI_BASE_URL', missingAddressMessage];
  const guard = required
    ? `    if not os.environ.get("${required[0]}"):\n        raise ValueError(${python(required[1] ?? '')})\n`
    : '';
  return `"""The agent: its prompt, its model and its tools. Run it with a question, or with none to converse."""

${required ? 'import os\n\n' : ''}${lines(
  model.profile && !isOpenAi && `import boto3${untyped}`,
  model.idleSeconds !== undefined && !isOpenAi && `from botocore.config import Config${untyped}`,
  'from strands import Agent',
  imports,
  'from strands.tools.executors import SequentialToolExecutor',
)}

${plan.postgres ? 'import db\n' : ''}import settings
from toolkit import terminal
from toolkit.agent import LimitedAgent
from toolkit.checks import Approver, Checks, Context
from tools import create_tools

SYSTEM_PROMPT = ${python(system)}


def create_model() -> Model:
${guard}    return ${python(value, '    ')}


def create_agent(context: Context | None = None, approve: Approver = terminal.ask) -> Agent:
    """One conversation. The context says who is asking, and must have each of settings.REQUIRED_CONTEXT."""
${plan.postgres ? '    db.require_url()\n' : ''}    checks = Checks(context or {}, approve)
    return LimitedAgent(
        name=settings.NAME,
        model=create_model(),
        system_prompt=SYSTEM_PROMPT,
        tools=create_tools(checks) if settings.USE_TOOLS else [],
        hooks=[checks.keep_values, checks.clean_result],
        # A call may need the rows that the one before it wrote.
        tool_executor=SequentialToolExecutor(),
        context_manager=False,
        callback_handler=None,
    )


if __name__ == "__main__":
    # This context is for trying the agent from a terminal. An application gives its own.
    ${python(new FunctionCall('terminal.run', { context: contextSettings(plan).trial }, 'create_agent'), '    ')}
`;
}

function bedrockModel({ model, lacksModel, inference, extraRequestFields }: Plan) {
  const { id, region, profile, idleSeconds, guardrail, cache } = model;
  const value = new FunctionCall('BedrockModel', {
    model_id: lacksModel ? new Code(`os.environ["${modelVariable}"]`) : id,
    region_name: profile ? undefined : region,
    boto_session: profile
      ? new FunctionCall('boto3.Session', { profile_name: profile, region_name: region })
      : undefined,
    boto_client_config:
      idleSeconds === undefined ? undefined : new FunctionCall('Config', { read_timeout: idleSeconds }),
    // Unless it is told None, Strands asks for the most that the model can write.
    max_tokens: inference.maxTokens ?? null,
    temperature: inference.temperature,
    top_p: inference.topP,
    stop_sequences: inference.stopSequences,
    additional_request_fields: extraRequestFields,
    guardrail_id: guardrail?.id,
    guardrail_version: guardrail?.version,
    cache_config: cache ? new FunctionCall('CacheConfig', { strategy: 'auto' }) : undefined,
  });
  return { imports: `from strands.models import BedrockModel${cache ? ', CacheConfig' : ''}, Model`, value };
}

function openAiModel(plan: Plan) {
  const { id, idleSeconds } = plan.model;
  const clientArgs = {
    ...(plan.needsAddress && { base_url: new Code('os.environ["OPENAI_BASE_URL"]') }),
    ...(idleSeconds !== undefined && { timeout: idleSeconds }),
  };
  const value = new FunctionCall('OpenAIModel', {
    model_id: id ?? '',
    client_args: clientArgs,
    params: plan.openAiParameters,
  });
  return { imports: 'from strands.models import Model\nfrom strands.models.openai import OpenAIModel', value };
}

function toolsFile(plan: Plan): string {
  const names: string[] = [];
  const functions = plan.tools.map((tool) => {
    const { spec, rules, run } = toolCode(tool, plan);
    const decorator = new FunctionCall('@tool', { ...spec, inputSchema: { json: spec.inputSchema }, context: true });
    // The prefix keeps it from being a keyword or an imported name.
    names.push(`tool_${tool.name.replace(/\W/g, '_')}`);
    return `    ${python(decorator, '    ')}
    def ${names.at(-1)}(tool_context: ToolContext) -> str:
        call = ${python(new FunctionCall('checks.admit', rules, 'tool_context'), '        ')}
        return ${python(run, '        ')}

`;
  });
  const imports = usedHelpers(plan).map(
    ({ imported, files }) => `from toolkit.${files[0].slice(0, -3)} import ${imported}`,
  );
  const servers = serverAssignments(plan).map((server) => `\n${server}\n`);
  const list = python(
    names.map((name) => new Code(name)),
    '    ',
  );
  return `"""${toolsHeading(plan)}"""

${lines('from typing import Any\n', names.length > 0 && 'from strands import ToolContext, tool\n')}
${lines('from toolkit.checks import Checks', ...imports)}
${servers.join('')}

def create_tools(checks: Checks) -> list[Any]:
${functions.join('')}    return ${list}
`;
}

function settingsFile(plan: Plan): string {
  const { name, setup } = plan.agent;
  const { limits, toolChoice } = setup;
  const file = plan.databaseFile ? `str(FOLDER / ${python(plan.databaseFile)})` : '""';
  const database = plan.postgres
    ? 'DATABASE = os.environ.get("AGENT_DB", "")'
    : `DATABASE = os.path.abspath(os.environ["AGENT_DB"]) if os.environ.get("AGENT_DB") else ${file}
FOREIGN_KEYS = ${python(setup.foreignKeys)}`;
  const context = contextSettings(plan);
  const turnLimits = { turns: limits.modelCalls, ...(limits.turnTokens && { total_tokens: limits.turnTokens }) };
  return `"""Where the data is, what the context holds, and the limits."""

import os
from pathlib import Path

from strands.types.agent import Limits
from strands.types.tools import ToolChoice

NAME = ${python(name)}
FOLDER = Path(__file__).resolve().parent
${database}

# The context holds values that the application knows and the model cannot set. It must have these.
REQUIRED_CONTEXT: list[str] = ${python(context.required)}
# For the terminal: the values' types, the variables that hold secret ones, and the names that --set takes (None for any).
CONTEXT_TYPES: dict[str, str] = ${python(context.types)}
CONTEXT_VARIABLES: dict[str, str] = ${python(context.variables)}
KNOWN_CONTEXT: list[str] | None = ${python(context.known ?? null)}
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

# What each format in the tools' schemas stands for. Most patterns are those of ajv-formats (MIT).
FORMATS: dict[str, dict[str, object]] = ${python(formatSchemas(plan.tools))}
`;
}
