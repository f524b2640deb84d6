import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: false, linkify: false, breaks: true });
// An image would be fetched on sight, and other schemes can run commands.
markdown.disable('image');
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
markdown.renderer.rules.link_open = (tokens, index, options, _env, renderer) => {
  tokens[index]?.attrSet('title', String(tokens[index].attrGet('href')));
  return renderer.renderToken(tokens, index, options);
};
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

export const { escapeHtml, unescapeAll } = markdown.utils;
