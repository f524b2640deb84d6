import type { Evidence } from './evidence';
import { type Finding, maxTextLength, type Origin, type Span } from './findings';
import { type Line, linesOf } from './markdown-lines';
import { type NameMatch, nameAt } from './names';
import { maxPhraseLength, type Token, tokensOf } from './tokens';

export interface Source {
  /** The call's place in the chat. */
  key: string;
  step: string;
  tool: string;
  span?: Span;
  /** `row` and `column` count from 0. */
  cell?: { row: number; column: number; name: string };
}

/** An id, number, date or name in an answer. Its span is in the answer's Markdown. */
export interface Mention extends Span {
  text: string;
  kind: 'id' | 'number' | 'date' | 'name';
  origin: Origin | 'none';
  source?: Source;
}

/** No result holds it, and nobody but the model said it. */
export function isUnsourced({ origin }: Pick<Mention, 'origin'>): boolean {
  return origin === 'none' || origin === 'argument';
}

/** A value that several rows hold is taken from the row that the answer was last speaking of. */
function chooseSource(findings: Finding[], kind: Mention['kind'], subject: Source | undefined): Source | undefined {
  const subjectRow = subject?.cell?.row ?? -1;
  const inSubject = findings.find(
    ({ call, cells }) => call?.step === subject?.step && (!cells || cells.has(subjectRow)),
  );
  const withRow = kind === 'number' ? undefined : findings.find(({ cells }) => cells);
  const finding = (inSubject?.cells ? inSubject : undefined) ?? withRow ?? inSubject ?? findings[0];
  if (!finding?.call) return undefined;
  const { call, span, cells } = finding;
  const row = finding === inSubject ? subjectRow : (cells?.keys().next().value ?? -1);
  const column = cells?.get(row);
  const cell = column === undefined ? undefined : { row, column, name: call.record.rows?.columns[column] ?? '' };
  return { key: call.key, step: call.step, tool: call.record.name, span, cell };
}

/** Whether the capitals or digits here belong to a title, a label or code, and so state no fact. */
function isFormatting({ kind, text }: Line, first: Token, end: number): boolean {
  if (first.kind !== 'word') return first.kind === 'number' && kind === 'code';
  const isLabel =
    /^[*_]{0,3}:/.test(text.slice(end, end + 4)) && (first.opensSentence || /^[*_:]{3}/.test(text.slice(end, end + 3)));
  return kind !== 'prose' || isLabel || first.gap.endsWith('`');
}

export function mentionsIn(answer: string, evidence: Evidence): Mention[] {
  const mentions: Mention[] = [];
  let subject: Source | undefined;
  for (const line of linesOf(answer.slice(0, maxTextLength))) {
    const tokens = tokensOf(line.text);
    let next = 0;
    for (const [index, first] of tokens.entries()) {
      if (index < next) continue;
      const match: NameMatch | undefined =
        first.kind === 'word'
          ? nameAt(tokens.slice(index, index + maxPhraseLength + 1), evidence)
          : { length: 1, findings: evidence.find(...first.keys) };
      if (!match) continue;
      next = index + match.length;
      const lastEnd = tokens[next - 1]?.end ?? first.end;
      const origin = match.findings[0]?.origin ?? 'none';
      if (isUnsourced({ origin }) && isFormatting(line, first, lastEnd)) continue;
      const kind = first.kind === 'word' ? 'name' : first.kind;
      const source = chooseSource(match.findings, kind, subject);
      if (source && origin === 'result' && (kind === 'id' || kind === 'name')) subject = source;
      const [start, end] = [line.start + first.start, line.start + lastEnd];
      mentions.push({ text: answer.slice(start, end), start, end, kind, origin, source });
    }
  }
  return mentions;
}
