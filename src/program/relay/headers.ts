/** In order, with their own case and their repeats. */
export type HeaderList = [name: string, value: string][];

const hopByHop =
  /^(:.*|connection|keep-alive|proxy-(connection|authorization|authenticate)|te|trailer|transfer-encoding|upgrade|http2-settings|expect)$/i;

/** Node's raw headers, less those that belong to one connection. */
export function endToEnd(raw: string[]): HeaderList {
  const all = raw.flatMap((name, at): HeaderList => (at % 2 ? [] : [[name, raw[at + 1] ?? '']]));
  const named =
    header(all, 'connection')
      ?.toLowerCase()
      .split(/\s*,\s*/) ?? [];
  return all.filter(([name]) => !hopByHop.test(name) && !named.includes(name.toLowerCase()));
}

export function header(headers: HeaderList, name: string): string | undefined {
  const values = headers.flatMap(([each, value]) => (each.toLowerCase() === name ? [value] : []));
  return values.length > 0 ? values.join(',') : undefined;
}

export function without(headers: HeaderList, ...names: string[]): HeaderList {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()));
}

/** Changes a header's value, if it is there. */
export function changing(headers: HeaderList, name: string, change: (value: string) => string): HeaderList {
  return headers.map(([each, value]) => [each, each.toLowerCase() === name ? change(value) : value]);
}

/** As Node takes them. */
export function headerRecord(headers: HeaderList): Record<string, string | string[]> {
  const found = new Map<string, [string, string | string[]]>();
  for (const [name, value] of headers) {
    const earlier = found.get(name.toLowerCase());
    found.set(name.toLowerCase(), earlier ? [earlier[0], [earlier[1], value].flat()] : [name, value]);
  }
  return Object.fromEntries(found.values());
}
