/** What is not prose: an address behind a link, a reference's label, an entity, a footnote, a keycap. */
const markup =
  /(?<=\])\([^()\s]{1,2000}(?: "[^"\n]{0,200}")?\)|(?<=\])\[[^[\]\n]{1,100}\]|<(?:https?:|mailto:|[\w.+-]{1,64}@)[^<>\s]{1,2000}>|&#?\w{1,10};|\[\^\d{1,3}\]|\d\ufe0f?\u20e3/g;
const listNumber =
  /^[\s>#*_+-]{0,40}(?:\(?\d{1,3}(?:\.\d{1,2}){0,3}[.)](?=[\s*_]|$)|(?:paso|step|opci[oó]n|option) \d{1,2}\b)/i;
const definition = /^ {0,3}\[[^\]]{1,100}\]: ?(?:https?:|mailto:)/;
const fenceMark = /^[\s>]{0,40}(`{3,}|~{3,})/;
const heading = /^ {0,3}#{1,6} |^\*\*[^*]{1,200}\*\*:?\s?$/;
const counterHeading = /^ {0,3}\| {0,9}(?:#|n\.?[º°o]\.?) {0,9}\|/i;

/** In a title, capitals say nothing about names. In a block of code, numbers are the model's own as well. */
type LineKind = 'prose' | 'title' | 'code';

export interface Line {
  start: number;
  /** With the markup blanked out, at its own length. */
  text: string;
  kind: LineKind;
}

function blank(text: string): string {
  return ' '.repeat(text.length);
}

function isTableRule(line = ''): boolean {
  return line.includes('|') && line.includes('-') && !/[^-:|\s]/.test(line);
}

export function linesOf(markdown: string): Line[] {
  const lines = markdown.split('\n');
  let next = 0;
  let fence: string | undefined;
  let countsRows = false;
  return lines.map((line, index): Line => {
    const start = next;
    next += line.length + 1;
    const mark = fenceMark.exec(line)?.[1];
    if (mark && (fence ? mark.startsWith(fence) : line.lastIndexOf(mark) === line.indexOf(mark))) {
      fence = fence ? undefined : mark;
      return { start, text: '', kind: 'code' };
    }
    if (fence) return { start, text: line, kind: 'code' };
    const isHeader = isTableRule(lines[index + 1]);
    countsRows = isHeader ? counterHeading.test(line) : countsRows && line.includes('|');
    const text = definition.test(line) ? '' : line.replace(listNumber, blank).replace(markup, blank);
    return {
      start,
      text: countsRows ? text.replace(/^ {0,3}\| {0,9}\d{1,4}/, blank) : text,
      kind: isHeader || heading.test(line) ? 'title' : 'prose',
    };
  });
}
