interface Pairing<Wanted, Found> {
  pairs: [Wanted, Found][];
  missing: Wanted[];
  extra: Found[];
}

/** Moving pairs aside costs the cube of this. Longer lists are Spotter's own, whose items do not overlap. */
const mostRearranged = 200;

/** A maximum matching: an item that fits several is moved to make room for one that fits fewer. */
export function pairUp<Wanted, Found>(
  wanted: Wanted[],
  found: Found[],
  fit: (wanted: Wanted, found: Found) => boolean,
): Pairing<Wanted, Found> {
  const free = new Map(found.entries());
  const taken = new Map<number, [Wanted, Found]>();
  const place = (item: Wanted, tried: Set<number>): boolean => {
    for (const [at, candidate] of free) {
      if (!fit(item, candidate)) continue;
      taken.set(at, [item, candidate]);
      return free.delete(at);
    }
    for (const [at, [holder, candidate]] of wanted.length <= mostRearranged ? taken : []) {
      if (tried.has(at) || !fit(item, candidate) || !place(holder, tried.add(at))) continue;
      taken.set(at, [item, candidate]);
      return true;
    }
    return false;
  };
  const missing = wanted.filter((item) => !place(item, new Set()));
  return { pairs: [...taken.values()], missing, extra: [...free.values()] };
}
