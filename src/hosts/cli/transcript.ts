import { argumentSummary, type CallRecord, textForModel } from '../../core/log/calls';
import { imageLine } from '../../core/log/images';
import type { Conversation } from '../../core/ports/store';
import { type ChangesView, changeLines, changesView } from '../../data/display/row-changes';
import { cutText, damageNotice, outcomeState, setText } from '../../views/labels';
import { programCallNotes } from '../../views/program-words';
import { isUnsourced } from '../../views/provenance/mentions';
import type { Provenance } from '../../views/provenance/provenance';
import { factsText, originText } from '../../views/provenance/provenance-text';
import type { Tone } from '../../views/tone';
import { report } from './terminal';

type Printer = (text: string, tone?: Tone) => void;

const maxResultLines = 12;
const maxValues = 12;

export function indent(text: string, prefix = '    '): string {
  return text.replace(/^/gm, prefix);
}

export function warnIfDamaged(log: Conversation): void {
  const notice = damageNotice(log);
  if (notice) report(notice, 'warning');
}

export function printChanges(out: Printer, view: ChangesView): void {
  out(indent(view.summary));
  for (const { text, change } of changeLines(view))
    out(`      ${text}`, change === 'deleted' ? 'error' : change ? 'good' : 'plain');
}

export function printSet(out: Printer, call: CallRecord): void {
  const text = setText(call);
  if (text) out(indent(text), 'good');
}

export function printCall(out: Printer, call: CallRecord, step: string): void {
  const { text, tone } = outcomeState(call);
  out(`  → ${call.name}(${argumentSummary(call)})  ${text}${call.notRewound ? ', not rewound' : ''}  [${step}]`, tone);
  const lines = textForModel(call).split('\n');
  // A line of the result is prefixed if it could be mistaken for a changed row.
  out(
    indent(
      lines
        .slice(0, maxResultLines)
        .join('\n')
        .replace(/^(?=\s*[-+~] )/gm, '| '),
    ),
    'plain',
  );
  if (lines.length > maxResultLines) out(indent(`… and ${lines.length - maxResultLines} more lines`), 'plain');
  for (const image of call.images ?? []) out(indent(imageLine(image)), 'plain');
  if (call.log) out(indent(call.log.trimEnd().split('\n').slice(-maxResultLines).join('\n'), '    | '), 'plain');
  for (const note of programCallNotes(call)) out(indent(note), 'warning');
  if (call.cut) out(indent(cutText(call.cut)), 'warning');
  printSet(out, call);
  if (call.changes) printChanges(out, changesView(call.changes));
}

/** Under an answer: what happened, and then its values, a line for each place that they came from. */
export function printProvenance(out: Printer, provenance: Provenance | undefined): void {
  if (!provenance?.facts) return;
  out(`  ${factsText(provenance.facts)}`, provenance.facts.calls.length > 0 ? 'plain' : 'warning');
  const groups = new Map<string, { values: Set<string>; tone: Tone }>();
  for (const mention of provenance.mentions.filter(({ origin }) => origin !== 'user')) {
    const { source, origin, text } = mention;
    const label = origin === 'result' && source ? `From ${source.tool} [${source.step}]` : originText(mention);
    const group = groups.get(label) ?? { values: new Set(), tone: isUnsourced(mention) ? 'warning' : 'plain' };
    group.values.add(source?.cell ? `${text} (row ${source.cell.row + 1}, ${source.cell.name})` : text);
    groups.set(label, group);
  }
  for (const [label, { values, tone }] of groups) {
    const more = values.size > maxValues ? `; and ${values.size - maxValues} more` : '';
    out(`    ${label}: ${[...values].slice(0, maxValues).join('; ')}${more}`, tone);
  }
}
