import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { memoByObject } from '../../../base/memo';
import { suggestion } from '../../../base/suggest';
import type { Call } from '../../../core/log/calls';
import type { LogEvent } from '../../../core/log/events';
import { findTool, type Tool } from '../../../core/log/setup';
import { dialectOf } from '../../../data/dialects';
import { argumentsOf, conditionJob, quotingAdvice } from '../inspect/expression';
import { type Query, readRows } from '../inspect/query';
import { callAtPoint, callsBefore, dataAt, type LoopPoint, repliesBefore } from '../points';
import type { Conditions, Rule, RuleScope } from './rules';

type Test = Rule['test'];

/** Holds before each call to one of these tools. A hit count counts the branch's calls, so it rewinds with it. */
export async function toolTest(tools: Tool[], conditions: Conditions, scope: RuleScope): Promise<Test> {
  const isHit = hitTest(conditions.hitCondition);
  const meetsCondition = await conditionTest(conditions.condition, tools, scope);
  const matches = async (point: LoopPoint): Promise<boolean> => {
    const call = callAtPoint(point);
    return tools.some(({ name }) => name === call?.name) && meetsCondition(point, call);
  };
  const matchedAt = memoByObject((_event: LogEvent, earlier: LoopPoint) => matches(earlier));
  return async (point) => {
    if (point.stop.at !== 'call' || !(await matches(point))) return undefined;
    let hits = 1;
    for (const [event, earlier] of isHit ? callsBefore(point) : []) hits += Number(await matchedAt(event, earlier));
    return !isHit || isHit(hits) ? t`Before ${point.stop.call.name}` : undefined;
  };
}

/** Holds before each model call. A hit count is the number of the reply in the branch. */
export async function modelTest(conditions: Conditions, scope: RuleScope): Promise<Test> {
  const isHit = hitTest(conditions.hitCondition);
  const meetsCondition = await conditionTest(conditions.condition, [], scope);
  return async (point) => {
    const isDue = point.stop.at === 'model' && (!isHit || isHit(repliesBefore(point) + 1));
    return isDue && (await meetsCondition(point)) ? t`Before the model call` : undefined;
  };
}

export function toolNamed(name: string, { agent }: RuleScope): Tool {
  const tool = findTool(agent.setup, name.trim());
  const names = agent.setup.tools.map((each) => each.name);
  if (!tool) throw new UserError(t`This agent has no tool named ${name}.` + suggestion(name, names));
  return tool;
}

function hitTest(text: string | undefined): ((hits: number) => boolean) | undefined {
  if (!text?.trim()) return undefined;
  const [, operator, digits] = /^\s*(={0,3}|[<>]=?|%)\s*(\d+)\s*$/.exec(text) ?? [];
  const wanted = Number(digits);
  if (!digits || (operator === '%' && wanted === 0)) {
    throw new UserError(t`A hit count is a number, such as 3, >= 3 or % 2.`);
  }
  const tests: Record<string, (hits: number) => boolean> = {
    '>': (hits) => hits > wanted,
    '>=': (hits) => hits >= wanted,
    '<': (hits) => hits < wanted,
    '<=': (hits) => hits <= wanted,
    '%': (hits) => hits % wanted === 0,
  };
  return tests[operator ?? ''] ?? ((hits) => hits === wanted);
}

async function conditionTest(
  condition: string | undefined,
  tools: Tool[],
  { agent, contextAt, database }: RuleScope,
): Promise<(point: LoopPoint, call?: Call) => Promise<boolean>> {
  if (!condition?.trim()) return async () => true;
  const dialect = dialectOf(agent.database?.engine);
  // One entry can stand for several tools, and an argument of another is NULL.
  const blank = Object.fromEntries(
    tools.flatMap((tool) => Object.keys(argumentsOf(tool, undefined, dialect)).map((name) => [name, null])),
  );
  const jobFor = (point?: LoopPoint, call?: Call): Query => {
    const tool = tools.find(({ name }) => name === call?.name);
    return conditionJob(condition, {
      context: contextAt(point),
      dialect,
      arguments: { ...blank, ...argumentsOf(tool, call, dialect) },
    });
  };
  const error = (await database.inspect(agent.database, [jobFor().statements])).facts[0]?.[0]?.error;
  if (error) {
    const advice = quotingAdvice(condition, error, dialect);
    if (advice) throw new UserError(t`The condition cannot be read: ${error}. ${advice}`);
    const names = Object.keys(blank);
    const example = `${names[0] ?? 'id'} == "R002"`;
    const known = names.length > 0 ? ` ${t`The arguments are: ${names.join(', ')}.`}` : '';
    const cause = /near "(THEN|END)"/.test(error) ? t`it is incomplete` : error;
    throw new UserError(
      t`The condition cannot be read: ${cause}. Write an SQL expression, such as ${example}.` + known,
    );
  }
  return async (point, call) => (await readRows(database, dataAt(point), jobFor(point, call), 1)).rows[0]?.[0] === 1;
}
