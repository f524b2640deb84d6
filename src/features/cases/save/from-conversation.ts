import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { looksSecret } from '../../../base/secret-values';
import { asGiven, givenIn } from '../../../conversation/given-context';
import { type CallRecord, type Check, type CheckName, succeeded } from '../../../core/log/calls';
import type { SetValues } from '../../../core/log/set-values';
import type { Context, Setup } from '../../../core/log/setup';
import { callsIn, repliesIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { contextNames } from '../../../data/bindings';
import type { CaseEntry, Decision } from '../case';
import { requestSettingsOf } from '../recording/recording';

function checkOf(record: CallRecord | undefined, name: CheckName): Check | undefined {
  return record?.checks.find((check) => check.name === name);
}

function decisionOf({ tool, record }: ToolStep): Decision[] {
  const check = checkOf(record, 'approved');
  if (tool?.approval !== 'ask' || !record) return [];
  // A written or imported result has no approval check, but the case's run will need the approval.
  if (!check) return succeeded(record.outcome) ? [true] : [];
  if (check.state !== 'failed') return [true];
  const { reason } = check;
  if (record.notRewound) return [{ deny: reason ?? '', afterRun: true }];
  return [reason ? { deny: reason } : false];
}

/**
 * The case's `approve`. The model is told who denied a call: a list means the user, and no value that nobody was asked.
 */
export function approvalsOf(turns: Turn[]): CaseEntry['approve'] {
  const asked = callsIn(turns).filter((call) => decisionOf(call).length > 0);
  const decisions = asked.flatMap(decisionOf);
  if (asked.every(({ record }) => checkOf(record, 'approved')?.by === 'nobody')) return undefined;
  return decisions.every((decision) => decision === true) ? true : decisions;
}

/** The context values that the calls' SQL names or the branch was given, without the agent file's secrets. */
function contextUsedIn(turns: Turn[], setup: Setup | undefined): Context {
  const names = new Set(callsIn(turns).flatMap(({ tool }) => (tool ? contextNames(tool) : [])));
  const named = Object.entries(setup?.context ?? {}).filter(
    ([name, value]) => names.has(name) && !looksSecret(name, value),
  );
  return { ...Object.fromEntries(named), ...givenIn(setup) };
}

/** A conversation can go on past a limit, and a case cannot. */
export function limitObstacles(turns: Turn[], today: Setup): string[] {
  const isMetAgain = turns.some(({ items, ending }) =>
    items.some(
      ({ event, setup }) =>
        event !== ending &&
        event.type === 'ending' &&
        event.status === 'limit' &&
        sameJson(setup?.limits, today.limits),
    ),
  );
  return isMetAgain
    ? [t`A turn went on past a limit, where the case would end. Raise the limit in the agent file, then save again.`]
    : [];
}

/**
 * The case's context. A value that was missing is set to empty, even if the agent file has one by now.
 * `earlier` is what tools had set before the first of the turns.
 */
export function contextOf(turns: Turn[], then: Setup, earlier: SetValues): Context | undefined {
  const missing = callsIn(turns).flatMap(({ record }) => checkOf(record, 'authenticated')?.missing ?? []);
  const context = {
    ...Object.fromEntries(missing.map((name) => [name, ''])),
    ...contextUsedIn(turns, then),
    ...asGiven(earlier),
  };
  return Object.keys(context).length > 0 ? context : undefined;
}

/** Why no recording can be made of these turns: each is something that a run of the case would not repeat. */
export function unrecordableReasons(turns: Turn[]): string[] {
  const replies = repliesIn(turns);
  const requestSettings = replies.flatMap(({ setup }) => (setup ? requestSettingsOf(setup) : []));
  const contexts = [...new Set(replies.map(({ setup }) => setup))].map((setup) => [
    contextUsedIn(turns, setup),
    setup?.replaced,
  ]);
  const reasons = [
    turns.some(({ ending }) => ending?.status === 'cancelled' || ending?.failure) &&
      t`An earlier turn was stopped or failed part-way. The case takes it to its end.`,
    requestSettings.some((wording) => !sameJson(wording, requestSettings[0])) &&
      t`The prompt or the tools changed during the conversation, and a case has one version of them.`,
    contexts.some((context) => !sameJson(context, contexts[0])) &&
      t`A context value changed during the conversation. The case has the last one.`,
  ];
  return [...editReasons(turns), ...reasons.filter((reason) => typeof reason === 'string')];
}

/** Those that are steps which the user changed, wrote or imported. */
export function editReasons(turns: Turn[]): string[] {
  const replies = repliesIn(turns);
  const reasons = [
    ...callsIn(turns).map(({ call, record }) => {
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
  ];
  return [...new Set(reasons.filter((reason) => typeof reason === 'string'))];
}
