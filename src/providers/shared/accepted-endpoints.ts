/** What the user has said about the addresses that a model may be called at. An agent file has no say in it. */
export interface Endpoints {
  /** Undefined unless the user has accepted this address. `key` is the one stored for it, if any. */
  accepted(baseUrl: string): Promise<{ key?: string } | undefined>;
}

/** One spelling for each address, so that a key is tied to exactly one. Undefined when it is no web address. */
export function normalizeEndpoint(baseUrl: string): string | undefined {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password || url.search)
    return undefined;
  return url.origin + url.pathname.replace(/\/+$/, '');
}
