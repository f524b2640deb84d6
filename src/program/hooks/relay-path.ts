const modelPath = /\/(chat\/completions|responses|v1\/messages|model\/.+\/converse(-stream)?)\/?$/;
const urlParts = /^(https?):\/\/(?:[^/?]*@)?([^/?]+)(\/[^?#]*)([^#]*)/;

/** The path at the relay for this request, or undefined when it goes its own way. */
export function relayPath(relay: URL, method: string, url: string, headerNames: () => string[]): string | undefined {
  if (url.startsWith(`${relay.href}/`)) return url.slice(relay.origin.length);
  const [, scheme, host, path, query] = (method.toUpperCase() === 'POST' && urlParts.exec(url)) || [];
  if (!path) return undefined;
  // Mail and chat services have a /messages too.
  const isAnthropic = path.endsWith('/messages') && headerNames().some((name) => /^anthropic-version$/i.test(name));
  return isAnthropic || modelPath.test(path) ? `${relay.pathname}/${scheme}/${host}${path}${query}` : undefined;
}
