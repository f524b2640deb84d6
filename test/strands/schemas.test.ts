import { expect, test, vi } from 'vitest';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { foreignSchemas, inputOf } from '../support/foreign-schemas';
import { calls, done, expectSame, folderWith, formats, invalid, project, python } from './support';

test.each(formats)("%s: other people's schemas give Spotter's verdicts", async (format) => {
  const samples = Object.entries(foreignSchemas);
  const tools = samples.map(([name, sample]) => ({
    name,
    description: 'A tool.',
    input: inputOf(sample),
    sql: 'SELECT 1',
  }));
  const tried = samples.flatMap(([name, [, good, bad]]) =>
    [...good, ...bad].map((a, at) => ({ name, input: { a }, isGood: at < good.length })),
  );
  const exported = await project(open(writeAgent(scratchFolder(), { tools })), format);
  const { results } = await exported.run([{ calls: tried.map(({ name, input }) => ({ name, input })) }, done]);
  const wrong = tried.flatMap((call, at) =>
    (call.isGood ? /^success/ : /arguments are not valid/).test(results[at]) ? [] : { ...call, result: results[at] },
  );
  expect(wrong).toEqual([]);
});

const ownPython = `from typing import Optional
from pydantic import BaseModel
from strands import tool

class Row(BaseModel):
    note: Optional[str] = "none"
    size: int = 1

@tool
def show(a: str, level: Optional[str] = None, most: Optional[int] = 5, page: int = 1, row: Optional[Row] = None) -> str:
    """Shows."""
    return f"{level} {most} {page} {row}"
`;
const module = `const text = { type: 'string' };
export const show = {
  description: 'Shows.',
  input: { type: 'object', required: ['a'], properties: { a: text, level: text, most: { type: ['integer', 'null'] },
    page: { type: 'integer', default: 1 }, row: { type: 'object', properties: { size: text } } } },
  run: ({ level, most, page, row }) => [level, most, page, JSON.stringify(row)].map(String).join(' '),
};
`;

test.for([
  ['strands-python', { python: 'own.py' }, "None None 1 {'note': None, 'size': 1}"],
  ['strands-ts', { module: 'own.mjs' }, 'undefined null 1 {"note":null}'],
])('%s: null for an optional argument is as in Spotter', async ([format, entry, result]) => {
  vi.stubEnv('SPOTTER_PYTHON', python);
  const file = writeAgent(folderWith({ 'own.py': ownPython, 'own.mjs': module }), { tools: [entry] });
  const nulls = { a: 'x', level: null, most: null, page: null, row: { note: null, size: null } };
  const replies = [calls(['show', nulls], ['show', { a: null }]), done];
  const { texts } = await expectSame(file, replies, { only: [format], errors: invalid() });
  expect(texts[0]).toBe(`success: ${result}`);
});
