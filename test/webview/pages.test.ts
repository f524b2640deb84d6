import { expect, test } from 'vitest';
import { withoutLinks } from '../../src/base/plain-text';
import { renderMarkdown } from '../../src/hosts/webview/chat/turn/render-markdown';

test.for([
  '<img src=x onerror=alert(1)><script>alert(1)</script>',
  '![x](data:image/png;base64,AAAA)',
  '![x][ref]\n\n[ref]: file:///etc/passwd',
  '[x](command:workbench.action.terminal.new) <command:a> [y](  JaVaScRiPt:alert(1)) [z](vscode://file/a) [w](//host)',
])('Markdown gives no element but a paragraph for %j', (text) => {
  expect(new Set(renderMarkdown(text).match(/<\w+/g))).toEqual(new Set(['<p']));
});

test('a web link shows its real address, and an image is only a link', () => {
  expect(renderMarkdown('![safe](https://example.test/?q="x "Click")')).toBe(
    '<p><a href="https://example.test/?q=%22x" title="https://example.test/?q=%22x">Image: safe</a></p>\n',
  );
  expect(renderMarkdown('[![<b>](https://a.test/i.png)](https://b.test)')).toBe(
    '<p><a href="https://b.test" title="https://b.test">Image: &lt;b&gt;</a></p>\n',
  );
});

test.for(['2*3*4 = 24', '2**3**2', 'a*b*c', '(1+2)*3*(4)', 'COUNT(*) y COUNT(*)', '2 * 3 * 4'])(
  '%s keeps its asterisks',
  (text) => {
    expect(renderMarkdown(text)).toBe(`<p>${text}</p>\n`);
    expect(renderMarkdown(`**${text}** y *x*`)).toBe(`<p><strong>${text}</strong> y <em>x</em></p>\n`);
  },
);

test('a notification cannot be given a link', () => {
  expect(withoutLinks('[run](command:a)')).not.toMatch(/\]\(/);
});
