import MarkdownIt from 'markdown-it';
import { t } from '../../../../base/l10n';

const markdown = new MarkdownIt({ html: false, linkify: false, breaks: true });
export const { escapeHtml, unescapeAll } = markdown.utils;

// Other schemes can run commands.
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
markdown.renderer.rules.link_open = (tokens, index, options, _env, renderer) => {
  tokens[index]?.attrSet('title', String(tokens[index].attrGet('href')));
  return renderer.renderToken(tokens, index, options);
};
// A Markdown image would be fetched as soon as it is drawn, so it becomes a labelled link.
markdown.renderer.rules.image = (tokens, index, options, env, renderer) => {
  const alt = renderer.renderInlineAsText(tokens[index]?.children ?? [], options, env);
  const label = escapeHtml(alt ? t`Image: ${alt}` : t`Image`);
  const address = escapeHtml(String(tokens[index]?.attrGet('src') ?? ''));
  const isInLink = tokens.slice(0, index).findLast(({ type }) => type.startsWith('link_'))?.type === 'link_open';
  return isInLink || !address ? label : `<a href="${address}" title="${address}">${label}</a>`;
};
// Markdown would take the asterisks of 2*3*4, 2**8 and COUNT(*) for emphasis, and drop them.
const operator = /(?<=[\p{N}\p{sc=Latin})\]])(\*(?=[\p{N}\p{sc=Latin}(])|\*\*(?=\p{N}))|(?<=\()\*(?=\))/uy;
markdown.inline.ruler.before('emphasis', 'operator', (state, isSilent) => {
  operator.lastIndex = state.pos;
  const [asterisks] = operator.exec(state.src) ?? [];
  if (!asterisks) return false;
  if (!isSilent) state.pending += asterisks;
  state.pos += asterisks.length;
  return true;
});
// The content security policy allows no inline style, so a column's alignment becomes a class.
markdown.core.ruler.push('alignment', ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet('style');
    if (style) token.attrs = [['class', String(style).replace('text-align:', 'align-')]];
  }
});

/** HTML in which nothing that the text says can load or run anything. */
export function renderMarkdown(text: string): string {
  return markdown.render(text);
}
