import fc from 'fast-check';

/** Texts made of these pieces. */
export const soup = (pieces: string[], maxLength = 12) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });

const oddValues = [undefined, null, true, 0, -1, 1e308, '', 'constructor', [], [null], [[]], {}, { toString: null }];

function pathsIn(value, path: string[] = []): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

function replaced(value, [key, ...rest]: string[], odd) {
  if (key === undefined) return odd;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: replaced(value[key], rest, odd) });
}

/** The JSON value with one of its parts missing, or of another kind. */
export function mutations(value: object) {
  return fc
    .tuple(fc.noBias(fc.constantFrom(...pathsIn(value))), fc.noBias(fc.constantFrom(...oddValues)))
    .map(([path, odd]) => JSON.parse(JSON.stringify(replaced(value, path, odd))));
}

const slips = [
  ...'\n\t :-"\'{}[]#&*!|>%,?\\\0é',
  '\n  ',
  '- ',
  ': ',
  '<<: ',
  '&a ',
  '*a ',
  '!!set ',
  '!!binary ',
  '---\n',
];

/** The text after a few slips of the hand. */
export function typos(text: string) {
  const slip = fc.tuple(fc.noBias(fc.nat(text.length)), fc.constantFrom(0, 0, 1, 3, 40), soup(slips, 2));
  return fc
    .array(slip, { minLength: 1, maxLength: 3 })
    .map((all) => all.reduce((rest, [at, cut, typed]) => rest.slice(0, at) + typed + rest.slice(at + cut), text));
}

/** The bytes in pieces, as a pipe or a socket may hand them over. */
export function inPieces(bytes: Buffer, sizes: number[]) {
  const pieces: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}

export const pieceSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

export const allNodes = (node) => [node, ...(node.children?.() ?? []).flatMap(allNodes)];
