import { type Call, type CallRecord, type Check, type CheckName, type Outcome, succeeded } from '../../core/calls';
import type { Status, Stop } from '../../core/events';
import { isObject } from '../../core/json';
import { t } from '../../core/l10n';
import { count, formatDuration, summarize } from '../../core/text';
import { spendingOf, spendingText } from './spending';
import type { CallStory, NoteStory, ReplyStory } from './story';

/** How much attention something deserves. Each view has its own colours for these. */
export type Tone = 'good' | 'plain' | 'warning' | 'error' | 'held';

const checkLabels: Record<CheckName, string> = {
  exists: 'Tool exists',
  enabled: 'Enabled',
  input: 'Arguments valid',
  authenticated: 'Authenticated',
  authorized: 'Authorized',
  approved: 'Approved',
  ran: 'Ran',
  output: 'Output valid',
};

const checkStates: Record<Check['state'], { text: string; tone: Tone }> = {
  passed: { text: 'passed', tone: 'good' },
  failed: { text: 'failed', tone: 'error' },
  pending: { text: 'waiting', tone: 'held' },
  not_needed: { text: 'not needed', tone: 'plain' },
};

const outcomeTones: Partial<Record<Outcome, Tone>> = {
  ok: 'good',
  empty: 'warning',
  denied: 'warning',
  cancelled: 'plain',
};

export const statusLabels: Record<Status, string> = {
  answered: 'Answered',
  cut_off: 'Cut off',
  blocked: 'Blocked',
  limit: 'Limit reached',
  cancelled: 'Stopped',
  failed: 'Failed',
};

export const stopLabels: Record<Stop['at'], string> = {
  model: 'held before the model call',
  call: 'held before it runs',
  approval: 'needs approval',
  result: 'held after it ran',
};

export const unrunNotice = 'This tool runs only once you approve it. What it does outside the database is not rewound.';

export function statusTone(status: Status): Tone {
  return status === 'failed' ? 'error' : status === 'cancelled' || status === 'answered' ? 'plain' : 'warning';
}

export interface CheckView {
  label: string;
  text: string;
  tone: Tone;
}

/** While an approval is pending, what follows it is only a preview, and is left out. */
export function checkViews(checks: Check[]): CheckView[] {
  const pendingAt = checks.findIndex((check) => check.state === 'pending');
  return checks.slice(0, pendingAt < 0 ? undefined : pendingAt + 1).map(({ name, state, note }) => ({
    label: checkLabels[name],
    text: note ?? checkStates[state].text,
    tone: checkStates[state].tone,
  }));
}

export function outcomeState({ outcome, supplied, imported }: CallRecord): { text: string; tone: Tone } {
  if (imported) return { text: t`${outcome}, imported`, tone: 'plain' };
  return { text: supplied ? 'result by you' : outcome.replace('_', ' '), tone: outcomeTones[outcome] ?? 'error' };
}

export function callState({ held, record, skipped }: CallStory): { text: string; tone: Tone } {
  const hasFailed = held?.stop.at === 'result' && record && !succeeded(record.outcome);
  if (hasFailed) return { text: t`${outcomeState(record).text}, held`, tone: 'held' };
  if (held) return { text: stopLabels[held.stop.at], tone: 'held' };
  return record ? outcomeState(record) : { text: skipped ? 'not run' : 'waiting', tone: 'plain' };
}

export function argumentSummary({ input, broken }: Call): string {
  if (broken || !isObject(input)) return summarize(broken?.json ?? JSON.stringify(input), 120);
  const fields = Object.entries(input).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return summarize(fields.join(', '), 120);
}

/** Who wrote a reply, when no model was called for it. */
export function authorLabel({ author, client }: ReplyStory['event']): string | undefined {
  if (client) return t`by the MCP client ${summarize(client, 60)}`;
  return author && (author === 'user' ? t`written by you` : t`imported`);
}

/** The stop reason, tokens, cost and time of a model call. */
export function replyFacts({ event, setup }: Pick<ReplyStory, 'event' | 'setup'>): string {
  if (event.author) return `${authorLabel(event)} · ${event.stopReason}`;
  return [event.stopReason, spendingText(spendingOf([{ event, model: setup?.model }])), formatDuration(event.ms)]
    .filter(Boolean)
    .join(' · ');
}

export function repeatWarning({ repeats }: CallStory): string | undefined {
  return repeats > 0 ? `same call, ${repeats + 1} times` : undefined;
}

export function noteWording(event: NoteStory['event']): { title: string; text: string; tone: Tone } {
  switch (event.type) {
    case 'retry': {
      const title = `Retry ${event.attempt} of ${event.of}, after ${formatDuration(event.waitMs)}`;
      return { title, text: event.message, tone: 'warning' };
    }
    case 'trim': {
      const text = `The model's context window is full, so requests now leave out the oldest ${count(event.turns, 'turn')}.`;
      return { title: 'History shortened', text, tone: 'warning' };
    }
    case 'summary': {
      const turns = count(event.turns, 'earlier turn');
      if (event.text && event.cut)
        return { title: `Summary of ${turns}, cut short`, text: event.text, tone: 'warning' };
      if (event.text) return { title: `Summary of ${turns}`, text: event.text, tone: 'plain' };
      return {
        title: 'History shortened',
        text: `The model gave no summary, so requests leave out ${turns}.`,
        tone: 'warning',
      };
    }
    case 'hold':
      return { title: 'Held before the model call', text: '', tone: 'held' };
    case 'ending': {
      const text = event.status === 'cancelled' ? '' : (event.message ?? '');
      return { title: statusLabels[event.status], text, tone: statusTone(event.status) };
    }
  }
}
