import type { MarkView } from '../../protocol';
import { escapeHtml, renderMarkdown, unescapeAll } from './render-markdown';

function markHtml({ origin, source, title }: MarkView, index: number, label: string, isInLink: boolean): string {
  const attributes = `class="mention from-${origin}" title="${escapeHtml(title)}"`;
  // Unlike a button, a span wraps with its sentence. Within a web link, the click is the link's.
  return source && !isInLink
    ? `<span ${attributes} role="button" tabindex="0" data-mark="${index}">${label}</span>`
    : `<span ${attributes}>${label}</span>`;
}

/**
 * Each marked value goes through Markdown as a placeholder. The placeholders are drawn at random after the text was
 * written, so no text can hold one and forge a mark.
 */
export function renderMarked(text: string, marks: MarkView[]): string {
  const plain = renderMarkdown(text);
  if (marks.length === 0) return plain;
  const secret = `m${crypto.getRandomValues(new Uint32Array(4)).join('')}x`;
  const pieces = marks.map(({ start }, index) => `${text.slice(marks[index - 1]?.end ?? 0, start)}${secret}${index}x`);
  const html = renderMarkdown(pieces.join('') + text.slice(marks.at(-1)?.end));
  const pattern = new RegExp(`<(/?)(a|code)\\b|${secret}(\\d+)x`, 'g');
  const filled = (draw: typeof markHtml): string => {
    const inside = { a: false, code: false };
    return html.replace(pattern, (whole, closes: string, tag: 'a' | 'code' | undefined, index: string) => {
      if (tag) inside[tag] = !closes;
      const mark = marks[Number(index)];
      if (!mark) return whole;
      const value = text.slice(mark.start, mark.end);
      return draw(mark, Number(index), escapeHtml(inside.code ? value : unescapeAll(value)), inside.a);
    });
  };
  // A value that was part of the markup itself must not change how the answer reads.
  const isInTag = new RegExp(`<[^>]*${secret}`).test(html);
  return !isInTag && filled((_mark, _index, label) => label) === plain ? filled(markHtml) : plain;
}
