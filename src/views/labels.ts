import { counted, t } from '../base/l10n';
import { formatDuration, joinFacts, summarize } from '../base/text';
import { type CallRecord, type Cut, type Outcome, succeeded } from '../core/log/calls';
import type { Status } from '../core/log/endings';
import type { Stop } from '../core/log/events';
import type { Setup } from '../core/log/setup';
import { isTooLong, type ModelStep, type Note, type ToolStep } from '../core/log/turns';
import type { Conversation } from '../core/ports/store';
import { settersOf } from '../data/bindings';
import { describeSet } from '../data/context-values';
import { changesView } from '../data/display/row-changes';
import { endingText } from './endings';
import { noticeWording } from './program-words';
import { spendingOf, spendingText } from './spending';
import { hasToolChanged } from './staleness';
import type { Tone } from './tone';

const outcomeTones: Partial<Record<Outcome, Tone>> = {
  ok: 'good',
  empty: 'warning',
  denied: 'warning',
  cancelled: 'plain',
};

export const statusLabels: Record<Status, string> = {
  answered: t`Answered`,
  cut_off: t`Cut off`,
  blocked: t`Blocked`,
  limit: t`Limit reached`,
  cancelled: t`Stopped`,
  failed: t`Failed`,
};

export const stopLabels: Record<Stop['at'], string> = {
  model: t`held before the model call`,
  call: t`held before it runs`,
  approval: t`needs approval`,
  result: t`held after it ran`,
};

export const notYetRunNotice = t`This tool runs only once you approve it. What it does outside the database is not rewound.`;

export function statusTone(status: Status): Tone {
  return status === 'failed' ? 'error' : status === 'cancelled' || status === 'answered' ? 'plain' : 'warning';
}

export function cutText(cut: Cut): string {
  if (typeof cut === 'string') return cut;
  return cut.limit === 'rows'
    ? t`Cut at ${counted(cut.at, 'row')}. Raise limits.rows in the agent file to send more.`
    : t`Cut at ${counted(cut.at, 'byte')}. Raise limits.resultBytes in the agent file to send more.`;
}

export function outcomeState({ outcome, supplied, imported, stoodIn, unseen, rolledBack }: CallRecord): {
  text: string;
  tone: Tone;
} {
  if (unseen && outcome === 'ok') return { text: t`result not seen`, tone: 'plain' };
  if (stoodIn) return { text: t`${outcome}, as recorded`, tone: 'plain' };
  if (rolledBack) return { text: t`${outcome}, rolled back`, tone: 'warning' };
  if (imported) return { text: t`${outcome}, imported`, tone: 'plain' };
  return { text: supplied ? t`result by you` : outcome.replace('_', ' '), tone: outcomeTones[outcome] ?? 'error' };
}

export function callState({ held, record, skipped }: ToolStep): { text: string; tone: Tone } {
  // "After it ran" would be false of a call that was refused, or whose result the user wrote.
  if (held?.stop.at === 'result' && record && (record.supplied || !succeeded(record.outcome)))
    return { text: t`${outcomeState(record).text}, held`, tone: 'held' };
  if (held) return { text: stopLabels[held.stop.at], tone: 'held' };
  return record ? outcomeState(record) : { text: skipped ? t`not run` : t`waiting`, tone: 'plain' };
}

/** Why an approval will be asked for again, or is being. */
export function reapprovalReason(toolStep: ToolStep, today: Setup | undefined): string | undefined {
  if (toolStep.held?.stop.at !== 'approval') return undefined;
  if (hasToolChanged(toolStep, today))
    return t`The tool has changed since this was shown. Approve takes the call again, with the tool as it is now.`;
  if (toolStep.askedAgain === 'tool') return t`The tool changed, so you are asked again. This is what it would do now.`;
  return toolStep.askedAgain && t`The context changed, so you are asked again. This is what the tool would do now.`;
}

/** Who wrote a reply, when no model was called for it. */
export function authorLabel({ author, client, isRedo }: ModelStep['event']): string | undefined {
  if (isRedo) return t`your approved calls, redone`;
  if (client) return t`by the MCP client ${summarize(client, 60)}`;
  if (author === 'program') return t`from the program's own history`;
  return author && (author === 'user' ? t`written by you` : t`imported`);
}

/** The stop reason, tokens, cost and time of a model call. */
export function replyFacts({ event, setup }: Pick<ModelStep, 'event' | 'setup'>): string {
  if (event.author) return `${authorLabel(event)} · ${event.stopReason}`;
  return joinFacts([
    event.stopReason,
    spendingText(spendingOf([{ event, model: setup?.model }])),
    formatDuration(event.ms),
  ]);
}

/** What a call gives the branch's later calls. */
export function setText({ set }: CallRecord, longest = 200): string | undefined {
  return (
    set &&
    t`sets ${describeSet(set)
      .map((each) => summarize(each, longest))
      .join(', ')}`
  );
}

/** The first context name that a call lacked and that a tool can set, with those tools. */
export function lackedSignIn({ checks }: CallRecord, setup: Setup): { name: string; tools: string } | undefined {
  const name = checks.flatMap(({ missing = [] }) => missing).find((each) => settersOf(setup, each).length > 0);
  return name === undefined ? undefined : { name, tools: settersOf(setup, name).join(', ') };
}

export function repeatWarning({ repeats }: ToolStep): string | undefined {
  return repeats > 0 ? t`same call, ${repeats + 1} times` : undefined;
}

/** `isOver` is the field of `Note`: what the note says no longer holds. */
export function noteWording(event: Note['event'], isOver = false): { title: string; text: string; tone: Tone } {
  switch (event.type) {
    case 'request': {
      const settings = (event.omitted ?? []).map((key) => `model.${key}`).join(', ');
      return { title: t`Setting left out`, text: t`This model does not take ${settings}.`, tone: 'plain' };
    }
    case 'retry': {
      const title = t`Retry ${event.attempt} of ${event.of}, after ${formatDuration(event.waitMs)}`;
      return { title, text: event.message, tone: isOver ? 'plain' : 'warning' };
    }
    case 'trim': {
      if (isOver) {
        const text = t`Leaving out the oldest ${counted(event.turns, 'turn')} did not make room, so that was undone.`;
        return { title: t`Tried with less history`, text, tone: 'plain' };
      }
      const text = t`The model's context window is full, so requests now leave out the oldest ${counted(event.turns, 'turn')}.`;
      return { title: t`History shortened`, text, tone: 'warning' };
    }
    case 'summary': {
      const turns = counted(event.turns, 'earlier turn');
      if (event.text && event.cut)
        return { title: t`Summary of ${turns}, cut short`, text: event.text, tone: 'warning' };
      if (event.text) return { title: t`Summary of ${turns}`, text: event.text, tone: 'plain' };
      return {
        title: t`History shortened`,
        text: t`The model gave no summary, so requests leave out ${turns}.`,
        tone: 'warning',
      };
    }
    case 'changes':
      return {
        title: event.isKnown
          ? t`Rows from the program's other conversations`
          : t`Rows changed outside this conversation's tools`,
        text: changesView(event.changes).summary,
        tone: 'plain',
      };
    case 'notice':
      return { ...noticeWording(event.notice), tone: 'warning' };
    case 'hold':
      return { title: t`Held before the model call`, text: '', tone: 'held' };
    case 'ending': {
      const text = event.status === 'cancelled' ? '' : (endingText(event) ?? '');
      const title = statusLabels[event.status];
      if (isOver) return { title: t`${title}, then went on`, text, tone: 'plain' };
      const consequence = isTooLong(event)
        ? ` ${t`Later requests leave out this turn, and keep the earlier ones.`}`
        : '';
      return { title, text: text + consequence, tone: statusTone(event.status) };
    }
  }
}

export function damageNotice({ damagedLines, file }: Conversation): string | undefined {
  if (damagedLines.length === 0) return undefined;
  const [lines, numbers] = [counted(damagedLines.length, 'line'), damagedLines.slice(0, 5).join(', ')];
  return t`${lines} of ${file} (${numbers}) could not be read. The rest is shown, but a step and its row changes may be missing.`;
}
