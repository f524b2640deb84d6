import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { looksSecret } from '../../../base/secret-values';
import { givenIn } from '../../../conversation/given-context';
import { type CallStory, callsIn, repliesIn, type TurnStory } from '../../../conversation/turns';
import type { Context, Setup } from '../../../core/agent';
import { succeeded } from '../../../core/log/calls';
import { contextNames } from '../../../data/bindings';
import type { CaseEntry, Decision } from '../case';
import { wordingOf } from '../recording/recording';

function decisionOf({ tool, record }: CallStory): Decision[] {
  const check = record?.checks.find(({ name }) => name === 'approved');
  if (tool?.approval !== 'ask' || !record) return [];
  // A result that was written or imported passed no check, and the case must get past this one.
  if (!check) return succeeded(record.outcome) ? [true] : [];
  if (check.state !== 'failed') return [true];
  const reason = /Their reason: (.*)$/s.exec(record.text)?.[1];
  if (record.notRewound) return [{ deny: reason ?? '', afterRun: true }];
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

/** What the calls' SQL names, and what the branch was given. A doubtful value of the agent file's is left to it. */
function pinnedIn(turns: TurnStory[], setup: Setup | undefined): Context {
  const names = new Set(callsIn(turns).flatMap(({ tool }) => (tool ? contextNames(tool) : [])));
  const named = Object.entries(setup?.context ?? {}).filter(
    ([name, value]) => names.has(name) && !looksSecret(name, value),
  );
  return { ...Object.fromEntries(named), ...givenIn(setup) };
}

/** A conversation can go on past a limit, and a case cannot. */
export function pastLimit(turns: TurnStory[], today: Setup): string[] {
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

/** A value that was missing stays so, whatever the agent file has by now. */
export function contextOf(turns: TurnStory[], then: Setup): Context | undefined {
  const missing = callsIn(turns).flatMap(({ tool, record }) =>
    tool && record?.outcome === 'unauthenticated'
      ? contextNames(tool).filter((name) => record.text.includes(`"${name}"`))
      : [],
  );
  const context = { ...Object.fromEntries(missing.map((name) => [name, ''])), ...pinnedIn(turns, then) };
  return Object.keys(context).length > 0 ? context : undefined;
}

/** Why no recording can be made of these turns: each is something that a run of the case would not repeat. */
export function uncarried(turns: TurnStory[]): string[] {
  const [replies, calls] = [repliesIn(turns), callsIn(turns)];
  const wordings = replies.flatMap(({ setup }) => (setup ? wordingOf(setup) : []));
  const contexts = [...new Set(replies.map(({ setup }) => setup))].map((setup) => pinnedIn(turns, setup));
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
    contexts.some((context) => !sameJson(context, contexts[0])) &&
      t`A context value changed during the conversation. The case has the last one.`,
  ];
  return [...new Set(reasons.filter((reason) => typeof reason === 'string'))];
}
