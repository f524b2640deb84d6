import { isObject, type Json } from '../../base/json';
import { type CallRecord, textForModel } from '../../core/log/calls';
import type { Changes, Rows } from '../../core/log/rows';
import type { Setup } from '../../core/log/setup';
import { cellText, userTables } from '../../data/cells';
import { typeOf } from '../../data/display/values';
import {
  isCapitalized,
  maxPhraseLength,
  pairKey,
  phraseKey,
  properNounKey,
  type Token,
  tokensOf,
  wordsIn,
} from './tokens';

/** Where a value was seen, from the most trusted origin to the least. */
export const origins = ['result', 'supplied', 'user', 'prompt', 'argument'] as const;
export type Origin = (typeof origins)[number];

export interface Span {
  start: number;
  end: number;
}

/** A finished call: its place in the chat, its step and its result. */
interface FinishedCall {
  key: string;
  step: string;
  record: CallRecord;
}

/** One place where a value was seen. */
export interface Finding {
  origin: Origin;
  call?: FinishedCall;
  /** In the result's text, as the model got it. */
  span?: Span;
  /** The column, for each row that holds the value. */
  cells?: Map<number, number>;
}

export type Findings = Map<string, Finding>;

/** The most that is read of any one text. */
export const maxTextLength = 200_000;
const maxWrittenRows = 100;

/** JSON's escapes become what they stand for. The padding, which keys ignore, keeps the positions. */
function unescaped(text: string): string {
  if (!/^\s*[[{"]/.test(text)) return text;
  return text.replace(/\\(?:u([\da-f]{4})|[nrt\\])/gi, (_, code?: string) => {
    const character = code ? String.fromCharCode(Number.parseInt(code, 16)) : ' \n';
    return code ? character.padEnd(6, /\p{L}/u.test(character) ? '\u034f' : ' ') : character;
  });
}

/** In an array such as {10,20} a comma parts two numbers, and is no decimal mark. */
function withListsParted(text: string): string {
  return text.replace(/[{[][-\d.,NUL]+[}\]]/g, (list) => list.replaceAll(',', ';'));
}

function scan(text: string): Token[] {
  return tokensOf(withListsParted(unescaped(text.slice(0, maxTextLength))));
}

/** Every key that the tokens are a source for, with its first place. */
function keysOf(tokens: Token[]): Map<string, Span> {
  const spans = new Map<string, Span>();
  const add = (key: string, start: number, end: number): void =>
    void (spans.has(key) || spans.set(key, { start, end }));
  for (const [index, token] of tokens.entries()) {
    const { start, end, kind } = token;
    const next = tokens[index + 1];
    for (const key of token.keys) add(key, start, end);
    for (const key of token.implied) add(key, start, end);
    if (kind === 'word' && next?.kind === 'word') add(pairKey(token, next), start, next.end);
    if (isCapitalized(token) && (!token.opensSentence || (next?.gap === ' ' && isCapitalized(next))))
      add(properNounKey(token), start, end);
    if (kind !== 'id') continue;
    const words = wordsIn(token);
    for (let at = 1; at < words.length; at++) add(`pair:word:${words[at - 1]} word:${words[at]}`, start, end);
  }
  return spans;
}

export function findingsInText(text: string, origin: Origin): Findings {
  const finding = { origin };
  return new Map([...keysOf(scan(text)).keys()].map((key) => [key, finding]));
}

/** A schema's words, without its bounds: `maxLength: 80` tells the model no fact. */
function schemaWords(schema: Json): string[] {
  if (Array.isArray(schema)) return schema.flatMap(schemaWords);
  if (!isObject(schema)) return [];
  return Object.entries(schema).flatMap(([key, value]) =>
    ['description', 'title', 'enum', 'const', 'default', 'examples'].includes(key)
      ? [JSON.stringify(value).replaceAll('\\n', '\n')]
      : [key, ...schemaWords(value)],
  );
}

export function findingsInSetup({ system = '', tools }: Setup): Findings {
  const offered = tools.filter((tool) => tool.enabled);
  const texts = offered.flatMap(({ name, description = '', input }) => [name, description, ...schemaWords(input)]);
  return findingsInText([system, ...texts].join('\n'), 'prompt');
}

/** Gives each finding its cells, and returns the keys that are a whole cell. A column that was not sent adds nothing. */
function addCellPositions(findings: Findings, { rows }: Rows): Set<string> {
  const wholeCells = new Set<string>();
  for (const [row, cells] of rows.entries()) {
    for (const [column, cell] of cells.entries()) {
      if (cell === null || (typeof cell === 'object' && 'blob' in cell)) continue;
      const tokens = scan(cellText(cell));
      const [first] = tokens;
      const keys = [...keysOf(tokens).keys()];
      const opening = findings.get(first?.keys[0] ?? '');
      const isName = first && isCapitalized(first) && tokens.length <= maxPhraseLength;
      if (isName && opening && tokens.every((token) => findings.get(token.keys[0] ?? '')?.origin === 'result')) {
        const names = [phraseKey(tokens), ...(tokens.every(isCapitalized) ? [properNounKey(first)] : [])];
        for (const key of names) if (!findings.has(key)) findings.set(key, { ...opening, cells: undefined });
        keys.push(...names);
      }
      for (const key of keys) {
        const finding = findings.get(key);
        if (finding?.origin !== 'result') continue;
        const isWhole = tokens.length === 1 && first?.keys.includes(key);
        if (isWhole) wholeCells.add(key);
        finding.cells ??= new Map();
        if (isWhole || !finding.cells.has(row)) finding.cells.set(row, column);
      }
    }
  }
  return wholeCells;
}

/** The keys that are a whole cell of a row that the call added, changed or deleted. */
function writtenCells(changes: Changes | undefined): Set<string> {
  const rows = userTables(changes).flatMap((table) => table.rows.slice(0, maxWrittenRows));
  const cells = rows.flatMap(({ before = [], after = [] }) => [...before, ...after]);
  const short = cells.flatMap((cell) =>
    ['INTEGER', 'REAL'].includes(typeOf(cell)) || (typeof cell === 'string' && cell.length < 200) ? cellText(cell) : [],
  );
  return new Set(
    [...new Set(short)].map(scan).flatMap((tokens) => (tokens.length === 1 ? (tokens[0]?.keys ?? []) : [])),
  );
}

/** The values in a call's result and arguments, each with its origin. */
export function findingsInCall(call: FinishedCall): Findings {
  const { record } = call;
  const { supplied, returned, rows, changes, proposed, broken, input, name } = record;
  const fromTool = returned === undefined ? undefined : keysOf(scan(returned));
  const shift = textForModel(record).length - record.text.length;
  const findings: Findings = new Map();
  for (const [key, { start, end }] of keysOf(scan(record.text))) {
    const origin = supplied || fromTool?.has(key) === false ? 'supplied' : 'result';
    findings.set(key, { origin, call, span: { start: start + shift, end: end + shift } });
  }
  const wholeCells = rows && addCellPositions(findings, rows);
  const written = writtenCells(changes);
  const fromModel = proposed === undefined ? undefined : keysOf(scan(JSON.stringify(proposed)));
  for (const key of keysOf(scan(`${broken?.json ?? JSON.stringify(input)}\n${name}`)).keys()) {
    const finding = findings.get(key);
    // A write returns whatever text the model gave it, so only a whole cell counts as coming from a row.
    const isInRow = changes ? wholeCells?.has(key) || (finding && written.has(key)) : finding?.cells;
    if (isInRow || finding?.origin === 'supplied') continue;
    findings.set(
      key,
      fromModel?.has(key) === false ? { origin: 'user' } : { origin: 'argument', call, span: finding?.span },
    );
  }
  return findings;
}
