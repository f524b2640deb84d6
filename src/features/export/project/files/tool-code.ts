import { sameJson } from '../../../../base/json';
import { normalize, normalizeInput, optionalNames } from '../../../../base/schema/normalize';
import { isSecretName } from '../../../../base/secret-values';
import { isCode, type Tool } from '../../../../core/log/setup';
import { contextNames, settersOf, typesOf } from '../../../../data/bindings';
import { dialectOf } from '../../../../data/dialects';
import { fitToolSchema, withItems } from '../../../../providers/shared/tool-schema';
import type { Plan } from '../plan';
import { withPatternsFor } from './patterns';
import { FunctionCall, type Source, type SourceObject, toSource } from './source-text';

/** What a kind of tool takes from the toolkit: the name that it imports, from the first of the files that it needs. */
type Helper = { imported: string; files: [string, ...string[]] };

const helpers = {
  python: {
    sql: { imported: 'run_sql', files: ['sql.py'] },
    query: { imported: 'run_query', files: ['query.py', 'held.py', 'sql.py', 'guard.sql', 'held.sql'] },
    schema: { imported: 'describe_tables', files: ['schema.py', 'tables.sql', 'describe.sql'] },
    code: { imported: 'run_code', files: ['own_code.py', 'external.py'] },
    mcp: { imported: 'McpServer', files: ['mcp_server.py', 'mcp_messages.py', 'external.py'] },
  },
  typescript: {
    sql: { imported: 'runSql', files: ['sql.ts'] },
    query: { imported: 'runQuery', files: ['query.ts', 'held.ts', 'sql.ts', 'guard.sql', 'held.sql'] },
    schema: { imported: 'describeTables', files: ['schema.ts', 'tables.sql', 'describe.sql'] },
    code: { imported: 'runCode', files: ['own-code.ts', 'module-sql.ts', 'external.ts'] },
    mcp: { imported: 'mcpServer', files: ['mcp-server.ts', 'mcp-messages.ts', 'external.ts'] },
  },
} satisfies Record<string, Record<string, Helper>>;

function helperFor({ kind }: Tool, { language }: Plan): Helper {
  return helpers[language][kind === 'module' || kind === 'python' || kind === 'program' ? 'code' : kind];
}

/** Each once, in the order of their imports. */
export function usedHelpers(plan: Plan): Helper[] {
  const used = new Set(plan.tools.map((tool) => helperFor(tool, plan)));
  return [...used].sort((one, other) => (one.files[0] < other.files[0] ? -1 : 1));
}

/** For each MCP server, the assignment that makes it. */
export function serverAssignments(plan: Plan): string[] {
  const { imported } = helpers[plan.language].mcp;
  return [...plan.entries].flatMap(([index, { server, env }]) =>
    server ? `server${index} = ${toSource(new FunctionCall(imported, { ...server, env }), plan.language)}` : [],
  );
}

/** The parts of a Strands tool: what the model is told, the rules for `checks.admit`, and what runs after it. */
export function toolCode(tool: Tool, plan: Plan): { spec: SourceObject; rules: SourceObject; run: FunctionCall } {
  const { name, description, input, approval, authorize, output } = tool;
  const whole = normalizeInput(input);
  const offered = plan.offeredSchemas.get(name) ?? withItems(fitToolSchema(input));
  const checked = withPatternsFor(plan.language, whole);
  const optional = isCode(tool) ? optionalNames(whole) : [];
  return {
    spec: { name, description: description || name, inputSchema: offered },
    rules: {
      approval,
      authorize: authorize?.map((rule) => ({
        ...rule,
        sql: statementFor(rule.sql, tool, plan),
        reals: realArguments([rule.sql], tool),
      })),
      output: output && withPatternsFor(plan.language, normalize(output)),
      input: sameJson(offered, checked) ? undefined : checked,
      optional: optional.length > 0 ? optional : undefined,
      nullable: plan.agent.origins.get(name)?.code?.takesNull,
      ...contextRules(tool, plan),
    },
    run: runCall(tool, plan),
  };
}

function contextRules(tool: Tool, plan: Plan): SourceObject {
  const needs = contextNames(tool).map((name) => [name, settersOf(plan, name)]);
  const secret = Object.values(tool.sets ?? {}).filter(
    (column) =>
      isSecretName(column) ||
      Object.values(tool.hidden ?? {})
        .flat()
        .includes(column),
  );
  return {
    needs: needs.length > 0 ? Object.fromEntries(needs) : undefined,
    sets: tool.sets,
    secret: secret.length > 0 ? secret : undefined,
  };
}

/** In the form that the project's db module takes. */
function statementFor(sql: string, tool: Tool, { postgres }: Plan): Source {
  return postgres?.statementOf(tool, sql) ?? sql;
}

function runCall(tool: Tool, plan: Plan): FunctionCall {
  const callHelper = (named: SourceObject) => new FunctionCall(helperFor(tool, plan).imported, named, 'call');
  if (tool.kind === 'sql') {
    const { sql, orElse, rowsFrom, writes, result, empty } = tool;
    const reals = realArguments([...sql, empty?.sql ?? ''], tool);
    const hidden = tool.hidden && [...new Set(Object.values(tool.hidden).flat())];
    return callHelper({
      sql: sql.map((each) => statementFor(each, tool, plan)),
      ...(plan.language === 'python' ? { or_else: orElse, rows_from: rowsFrom } : { orElse, rowsFrom }),
      writes: writes || undefined,
      result,
      empty: empty && { ...empty, sql: empty.sql && statementFor(empty.sql, tool, plan) },
      reals,
      hidden,
    });
  }
  const { entry = 0, code } = plan.agent.origins.get(tool.name) ?? {};
  if (!code) {
    const tables = 'tables' in tool && tool.tables && Object.keys(tool.tables);
    return callHelper(plan.postgres ? {} : tables ? { tables } : { hidden: tool.hidden });
  }
  const { source, name } = code;
  if (source.kind === 'mcp') return new FunctionCall(`server${entry}.run`, { name }, 'call');
  const { env, connects } = plan.entries.get(entry) ?? {};
  const file = plan.ownCode.pathOf(source.file);
  return callHelper({ file, name, env, connects: (source.kind === 'module' && connects) || undefined });
}

/** The arguments that are bound as REAL even when they are whole, because the SQL divides them. */
function realArguments(statements: string[], tool: Tool): string[] | undefined {
  const divided = statements
    .flatMap(dialectOf(tool.engine).realParameters)
    .flatMap((text) => (text.startsWith(':') ? text.slice(1) : []));
  const reals = [...new Set(divided)].filter((name) => typesOf(tool, name).includes('number'));
  return reals.length > 0 ? reals : undefined;
}
