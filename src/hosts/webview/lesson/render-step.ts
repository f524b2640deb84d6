import MarkdownIt from 'markdown-it';

// HTML is allowed, because the text is Spotter's own and has an inline diagram.
const markdown = new MarkdownIt({ html: true });

// A link that has a paragraph to itself looks like a button.
markdown.renderer.rules.link_open = (tokens, index) => {
  const isAlone = index === 0 && tokens.findIndex(({ type }) => type === 'link_close') === tokens.length - 1;
  const link = markdown.utils.escapeHtml(String(tokens[index]?.attrGet('href')));
  return `<button type="button" class="${isAlone ? 'button primary' : 'link'}" data-link="${link}">`;
};
markdown.renderer.rules.link_close = () => '</button>';

export function renderStep(text: string): string {
  return markdown.render(text);
}
