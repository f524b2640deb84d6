import { type CallStory, callsIn, repliesIn, type TurnStory } from '../conversation/views/story';
import type { Context, Tool } from '../core/agent';
import { succeeded } from '../core/calls';
import { own, sameJson } from '../core/json';
import { t } from '../core/l10n';
import { looksSecret } from '../core/secret-values';
import { parametersOf } from '../core/sql-text';
import type { CaseEntry, Decision } from './case';
import { plainValue } from './play';
import { wordingOf } from './recording';

function decisionOf({ tool, record }: CallStory): Decision[] {
  const check = record?.checks.find(({ name }) => name === 'approved');
  if (tool?.approval !== 'ask' || !record) return [];
  // A result that was written or imported passed no check, and the case must get past this one.
  if (!check) return succeeded(record.outcome) ? [true] : [];
  if (check.state !== 'failed') return [true];
  const reason = /Their reason: (.*)$/s.exec(record.text)?.[1];
  return [reason ? { deny: reason } : false];
}

/** A model is told whether a person denied its call or nobody was asked. A list gives the first, `false` the second. */
export function approvalsOf(turns: TurnStory[]): CaseEntry['approve'] {
  const asked = callsIn(turns).filter((call) => decisionOf(call).length > 0);
  const decisions = asked.flatMap(decisionOf);
  if (asked.every(({ record }) => record?.outcome === 'denied' && record.text.includes('none was given')))
    return undefined;
  return decisions.every((decision) => decision === true) ? true : decisions;
}

function contextNames(tool: Tool | undefined): string[] {
  const statements = [tool?.authorize?.sql, ...(tool?.kind === 'sql' ? [...tool.sql, tool.empty?.sql] : [])];
  return statements.flatMap((sql) =>
    parametersOf(sql ?? '').flatMap(({ text }) => (text[0] === '$' ? text.slice(1) : [])),
  );
}

function boundValues(turns: TurnStory[]): [string, Context[string]][] {
  return callsIn(turns).flatMap(({ record, tool }) =>
    contextNames(tool).flatMap((name): [string, Context[string]][] => {
      const isMissing = record?.outcome === 'unauthenticated' && record.text.includes(`"${name}"`);
      const cell = isMissing ? '' : own(record?.sql?.parameters ?? {}, `$${name}`);
      return cell === undefined ? [] : [[name, plainValue(cell)]];
    }),
  );
}

/** Only what the calls' SQL names: other values may be secrets for code. The log's values come before today's. */
export function contextOf(turns: TurnStory[], today: Context): Context | undefined {
  const names = callsIn(turns).flatMap(({ tool }) => contextNames(tool));
  const values = [...Object.entries(today).filter(([name]) => names.includes(name)), ...boundValues(turns)];
  // A run gets from the agent file what the case leaves out.
  const kept = [...new Map(values)].filter(([name, value]) => !looksSecret(name, value) || value !== own(today, name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Why no recording can be made of these turns: each is something that a run of the case would not repeat. */
export function uncarried(turns: TurnStory[]): string[] {
  const [replies, calls] = [repliesIn(turns), callsIn(turns)];
  const wordings = replies.flatMap(({ setup }) => (setup ? wordingOf(setup) : []));
  const bound = boundValues(turns);
  const reasons = [
    ...calls.map(({ call, record }) => {
      if (call.proposed !== undefined) {
        return t`You changed the arguments of ${call.name}. The case cannot do that, so it expects the model to give yours.`;
      }
      const isWritten = record?.supplied || record?.returned !== undefined;
      return isWritten && t`You wrote the result of ${call.name}. The case cannot do that, so it runs the tool.`;
    }),
    replies.some(({ event }) => event.author === 'user') &&
      t`You wrote a reply in the model's place. The case expects the model to do as you did.`,
    replies.some(({ event }) => event.author === 'import') &&
      t`Some replies were imported, so it is not known what their model was sent.`,
    turns.some(({ ending }) => ending?.status === 'cancelled' || ending?.failure) &&
      t`An earlier turn was stopped or failed part-way. The case takes it to its end.`,
    wordings.some((wording) => !sameJson(wording, wordings[0])) &&
      t`The prompt or the tools changed during the conversation, and a case has one version of them.`,
    bound.some(([name, value]) => bound.some((other) => other[0] === name && other[1] !== value)) &&
      t`A context value changed during the conversation. The case has the last one.`,
  ];
  return [...new Set(reasons.filter((reason) => typeof reason === 'string'))];
}
