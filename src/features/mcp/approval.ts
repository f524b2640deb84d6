import { summarize } from '../../base/text';
import { type CallRecord, succeeded } from '../../core/log/calls';
import type { Answer } from '../../core/loop/gate';
import { changeLines, changesView } from '../../data/display/row-changes';
import { notYetRunNotice } from '../../views/labels';
import type { ClientRequest } from './service';

const maxShownLength = 2000;
const maxShownRows = 20;

/** Puts a call to the client's user. */
export async function askApproval(preview: CallRecord, { confirm }: ClientRequest): Promise<Answer> {
  try {
    return { action: (await confirm?.(questionAbout(preview))) ? 'approve' : 'deny' };
  } catch {
    return { action: 'deny', reason: 'none, since the client could not ask them.' };
  }
}

function questionAbout(preview: CallRecord): string {
  const view = changesView(preview.changes, maxShownRows);
  const effect = succeeded(preview.outcome)
    ? [view.summary, ...changeLines(view).map(({ text }) => text)]
    : [summarize(preview.text, maxShownLength)];
  const lines = [
    `Approve this call to ${preview.name}?`,
    // With no rows to show, the arguments are all that the user has to go by.
    preview.unrun ? JSON.stringify(preview.input) : summarize(JSON.stringify(preview.input), maxShownLength),
    ...(preview.unrun ? [notYetRunNotice] : effect),
  ];
  // Clients may draw this as Markdown, where a row's text must not become a link.
  return lines.join('\n').replaceAll('](', ']\u200b(');
}
