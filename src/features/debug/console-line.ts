import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { argumentSummary } from '../../core/log/calls';
import type { LogEvent } from '../../core/log/events';
import { textOf } from '../../core/log/messages';
import { describeChanges } from '../../data/cells';
import { endingText } from '../../views/endings';
import { statusLabels } from '../../views/labels';
import { endedText, noticeWording } from '../../views/program-words';

const maxLength = 400;

/** The Debug Console's line for an event, if it has one. */
export function consoleLine(event: LogEvent): string | undefined {
  switch (event.type) {
    case 'question':
      return `user: ${summarize(event.text, maxLength)}`;
    case 'reply': {
      const text = summarize(textOf(event.content), maxLength);
      return text && !event.discarded ? `assistant: ${text}` : undefined;
    }
    case 'result': {
      const { name, outcome, text, changes, log } = event.call;
      const rows = changes ? `, ${describeChanges(changes)}` : '';
      const line = `${summarize(name, 64)}(${argumentSummary(event.call)}) → ${outcome}${rows}: ${summarize(text, maxLength)}`;
      return log ? `${log.trimEnd()}\n${line}` : line;
    }
    case 'rerun':
      return t`Rerun, on the new branch ${event.branch}.`;
    case 'notice':
      return noticeWording(event.notice).text;
    case 'exit':
      return endedText(event);
    case 'ending':
      return event.status === 'answered' || event.status === 'cancelled'
        ? undefined
        : `${statusLabels[event.status]}. ${endingText(event) ?? ''}`;
    default:
      return undefined;
  }
}
