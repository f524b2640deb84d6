const text = { type: 'string' };
const pattern = (source: string, good: string[], bad: string[]) => [{ ...text, pattern: source }, good, bad];

/** The schema of an argument `a`, values that meet it, values that do not, and the rest of the root. */
export const foreignSchemas = {
  cents: [{ multipleOf: 0.01 }, [19.99, 0.07, -4.35, 1234567890123.45, 1e21], [19.995, 1e-9, 123456789012.345]],
  tiny: [{ multipleOf: 1e-12 }, [3e-12, 0], [1.5e-12]],
  draft4: [
    { id: 'a', type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
    [1, 5],
    [0, 6],
    { $schema: 'http://json-schema.org/draft-04/schema#', id: 'http://x.example/s' },
  ],
  wrongDraft: [{ exclusiveMinimum: 0 }, [1], [0], { $schema: 'http://json-schema.org/draft-04/schema#' }],
  unknownDraft: [text, ['x'], [1], { $schema: 'https://x.example/mine' }],
  draft3: [
    { type: [{ ...text, maxLength: 1 }, 'integer'], divisibleBy: 2, extends: { maximum: 4 }, disallow: 'null' },
    ['x', 2],
    ['xx', 3, 6, true],
  ],
  anyType: [{ type: 'any' }, [1, 'x'], []],
  flagged: [{ properties: { b: { ...text, required: true }, c: { required: false } } }, [{ b: 'x' }], [{ c: 1 }]],
  tuple: [
    { type: 'array', items: [text, { $ref: '#/properties/a/items/0' }], additionalItems: false },
    [['x', 'y']],
    [
      ['x', 1],
      ['x', 'y', 'z'],
    ],
  ],
  dependencies: [
    { dependencies: { b: ['c'], d: 'c', e: { required: ['c'] } } },
    [{ b: 1, c: 1 }],
    [{ b: 1 }, { d: 1 }, { e: 1 }],
  ],
  nullable: [{ ...text, enum: ['x'], nullable: true }, ['x', null], ['y']],
  nullableAlone: [{ nullable: true, allOf: [text] }, ['x', null], [1]],
  notNullable: [{ nullable: false, allOf: [text] }, ['x'], [null]],
  siblings: [
    { $ref: '#/definitions/Page[int]', maxLength: 1 },
    ['x'],
    ['xx', 1],
    { definitions: { 'Page[int]': text } },
  ],
  components: [
    { $ref: '#/components/schemas/N' },
    [1, null],
    [0],
    { components: { schemas: { N: { type: 'number', minimum: 0, exclusiveMinimum: true, nullable: true } } } },
  ],
  jackson: [
    { properties: { b: { id: 'urn:jsonschema:B', ...text }, c: { $ref: 'urn:jsonschema:B' } } },
    [{ c: 'x' }],
    [{ c: 1 }],
  ],
  anchor: [{ $ref: '#b' }, ['x'], [1], { $defs: { B: { $anchor: 'b', ...text } } }],
  embedded: [{ $defs: { B: text }, items: { $ref: '#/$defs/B' } }, [['x']], [[1]]],
  sameIds: [{ properties: { b: { $id: 'B', ...text }, c: { $id: 'B', type: 'number' } } }, [{ c: 1 }], [{ b: 1 }]],
  aSchema: [{ $ref: 'http://json-schema.org/draft-07/schema#' }, [text], []],
  anything: [true, [1, null, { b: [] }], []],
  nothing: [{ properties: { b: false } }, [{}], [{ b: 1 }]],
  unset: [{ type: 'object', properties: null, required: null, description: null, enum: null }, [{}], [1]],
  php: [{ type: 'object', properties: [], examples: {}, deprecated: 'since 2' }, [{}], [1]],
  unknownFormat: [{ ...text, format: 'file-path' }, ['x'], [1]],
  noZone: [{ format: 'date-time' }, ['2026-03-01T09:00:00', '2026-03-01T09:00:00.123456Z'], ['2026-02-30T09:00:00']],
  time: [{ format: 'time' }, ['09:00:00'], ['25:00:00']],
  escapes: pattern(String.raw`^R\-[0-9\_]+\ \#$`, ['R-1_2 #'], ['R1 #']),
  named: pattern(String.raw`\A(?P<n>\d)-(?P=n)\Z`, ['1-1'], ['1-2', 'A1-1Z', '1-1\n']),
  noCase: pattern(String.raw`(?i)^año[a-c][^x]\z`, ['AÑOBy'], ['añodx', 'añoaX']),
  scoped: pattern('^(?i:a)b(?s:.)$', ['Ab\n'], ['ABx']),
  verbose: pattern('(?xm) ^a + # some (a\n b{,2} $', ['x\naab\ny'], ['abbb']),
  posix: pattern('^[[:alpha:]_][[:^digit:]][[:digit:]]$', ['añ1'], ['a11', ':]1']),
  looseClass: pattern(String.raw`^[\w-.]+[]a]{x}$`, ['a-.]{x}'], ['a/]{x}']),
  unicode: pattern(String.raw`^\p{L}+[\p{Nd}-]\u{1F600}$`, ['año-😀'], ['a1b😀', 'p{L}-😀']),
  goUnicode: pattern(String.raw`^\pL\-\p{Greek}\x{41}\Q.*\E`, ['ñ-αA.*'], ['ñ-aA.*', 'ñ-αAxx']),
  java: pattern(String.raw`^\p{Alnum}++\@(?>a|b)$`, ['a1@a'], ['ñ@a']),
  keys: [
    { patternProperties: { '(?i)^x\\-\\w+\\Z': text }, additionalProperties: false },
    [{ 'X-a': 'x' }],
    [{ 'x-a': 1 }, { y: 'x' }],
  ],
} as Record<string, [unknown, unknown[], unknown[], object?]>;

/** With no `type` at the root. */
export const inputOf = ([a, , , rest]: (typeof foreignSchemas)[string]) => ({ ...rest, properties: { a } });
