import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderMarked } from '../../src/hosts/webview/chat/turn/marked-markdown';
import { renderMarkdown } from '../../src/hosts/webview/chat/turn/render-markdown';
import { marksView } from '../../src/views/chat/chat-provenance';
import { Evidence } from '../../src/views/provenance/evidence';
import { mentionsIn } from '../../src/views/provenance/mentions';

const marksOf = (text: string) => marksView({ mentions: mentionsIn(text, new Evidence()) });
const linked = { origin: 'result', title: '"><b>', source: { key: 'k', step: 's', tool: 't' } };

test('values are marked in emphasis, tables, code and the text of links', () => {
  const text = '**R1** _R2_ `R3` [R4](https://example.test/R5) a\\_6\n\n| a |\n|-|\n| R7 |\n\n```\nR8\n```';
  const marked = [...renderMarked(text, marksOf(text)).matchAll(/<span[^>]*>([^<]*)/g)].map((match) => match[1]);
  expect(marked).toEqual(['R1', 'R2', 'R3', 'R4', 'a_6', 'R7', 'R8']);
});

test('a title stays text, and a value within a web link is no button', () => {
  expect(renderMarked('R1', [{ ...linked, start: 0, end: 2 }])).toContain('title="&quot;&gt;&lt;b&gt;" role="button"');
  expect(renderMarked('[R1](https://example.test)', [{ ...linked, start: 1, end: 3 }])).not.toContain('role=');
});

test('an escape or an entity within a marked value reads as it does unmarked', () => {
  const text = 'See https://example.test/a1\\\\R1&amp;b and R\\_12';
  const labels = [...renderMarked(text, marksOf(text)).matchAll(/<span[^>]*>([^<]*)</g)].map(([, label]) => label);
  expect(labels.at(0)).toContain('https://example.test/a1\\R1');
  expect(labels.at(-1)).toBe('R_12');
});

test('no text can forge a mark, and marks never change how an answer reads', () => {
  const pieces = [
    ...['R1', '12', 'Ana Gil', '2026-02-10', 'm1x0x', ' ', '\n', '\n\n', '*', '**', '_', '`', '```', '|', '\\', '1. '],
    ...['[', ']', '(', ')', ': ', 'https://example.test/a1', '<', '>', '&amp;', '"', '    ', '# '],
    '<span class="mention from-result" data-mark="0">',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }), (parts) => {
      const text = parts.join('');
      const html = renderMarked(text, marksOf(text));
      const unmarked = html.replace(/<span class="mention from-none" title="[^"]*">([^<]*)<\/span>/g, '$1');
      expect(unmarked).toBe(renderMarkdown(text));
    }),
    { numRuns: 1000 },
  );
});
