import { inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/base/errors';
import { decodeText } from '../../src/base/files/text-file';
import { fieldsOf, fillTemplate } from '../../src/base/template';
import { parseArguments } from '../../src/core/loop/replies';
import { choiceText, parseModelChoice } from '../../src/core/model-names';
import { providerNames } from '../../src/core/ports/model';
import { fits, maskDifferences } from '../../src/features/cases/masks';
import { jsonValue, typedValue, withValue } from '../../src/features/debug/inspect/values';
import { LiteralReader } from '../../src/features/import/literal-reader';
import { readHistory } from '../../src/features/import/read-history';
import { Evidence } from '../../src/views/provenance/evidence';
import { findingsInText } from '../../src/views/provenance/findings';
import { mentionsIn } from '../../src/views/provenance/mentions';
import { tokensOf } from '../../src/views/provenance/tokens';
import { mutations, soup, typos } from './inputs';
import { seeded } from './support';

const anyText = fc.string({ unit: 'binary' });
const json = fc.jsonValue({ stringUnit: 'binary', maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));

test('a template fills its fields, and neither its other text nor a value is read as one', () => {
  const field = fc.constantFrom('a', 'año', 'count(*)', 'two words');
  const part = fc.oneof(
    field.map((name) => ({ written: `{${name}}`, name })),
    field.map((name) => ({ written: `{{${name}}}`, shown: `{${name}}` })),
    fc.constantFrom('{}', '{ }', '{"a": 1}', '$&', '\n', 'x').map((written) => ({ written, shown: written })),
  );
  fc.assert(
    fc.property(fc.array(part), soup(['{a}', '{', '}', '$&', '$1', 'x']), (parts, value) => {
      const template = parts.map(({ written }) => written).join('');
      const filled = parts.map(({ name, shown }) => shown ?? name + value).join('');
      expect(fillTemplate(template, (name) => name + value)).toBe(filled);
      expect(fieldsOf(template).flatMap(({ name, escaped }) => (escaped ? [] : name))).toEqual(
        parts.flatMap(({ name }) => name ?? []),
      );
    }),
    seeded(300),
  );
});

test('a model’s name is read back as it was typed, or is a UserError', () => {
  fc.assert(
    fc.property(soup([...providerNames, ':', ':', '/', ' ', 'v1', 'constructor'], 5), (text) => {
      if (!providerNames.includes(text.split(':')[0])) expect(() => parseModelChoice(text)).toThrow(UserError);
      else expect(choiceText(parseModelChoice(text))).toBe(text.replace(/^(\w+):$/, '$1'));
    }),
    seeded(300),
  );
});

test('a file reads the same in each encoding', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.constantFrom('', '\ufeff'), (rest, mark) => {
      const text = `spotter${rest}`;
      const wide = () => Buffer.from(`\ufeff${text}`, 'utf16le');
      expect([Buffer.from(mark + text), wide(), wide().swap16()].map(decodeText)).toEqual([text, text, text]);
    }),
    seeded(200),
  );
});

/** What is past 2^53 is read as its digits, which test/safety/exact-calls.test.ts covers. */
const exact = json.filter((value) => !/\d{16}/.test(JSON.stringify(value)));

test('arguments are what was written, and a cut one is an error', () => {
  fc.assert(
    fc.property(exact, fc.nat(), (value, cut) => {
      const text = JSON.stringify({ value });
      expect(parseArguments(text)).toEqual({ input: { value } });
      expect(parseArguments(text.slice(0, 1 + (cut % (text.length - 1))))).toHaveProperty('error');
    }),
    seeded(200),
  );
});

test('a value that the debugger shows for editing can be typed back, under any key', () => {
  fc.assert(
    fc.property(exact, fc.oneof(anyText, fc.constant('__proto__')), (value, key) => {
      const typed = typedValue(jsonValue('name', value, async () => undefined).text);
      const edited = withValue({ list: [1, 2] }, [`${key}`], typed);
      expect(JSON.stringify(Object.getOwnPropertyDescriptor(edited, key).value)).toBe(JSON.stringify(value));
      expect(withValue(edited, [key], typedValue('undefined'))).toEqual({ list: [1, 2] });
    }),
    seeded(300),
  );
});

test('a recording’s mask fits each result that it was made from', () => {
  const result = soup(['2026-03-04', '12:30', ' ', '-', '.', 'a', '7', '{{value}}', '{{date}}', 'é', '\n'], 5);
  fc.assert(
    fc.property(fc.array(result, { minLength: 1, maxLength: 3 }), (samples) => {
      const mask = maskDifferences(samples[0], samples);
      expect(samples.filter((sample) => !fits(sample, mask))).toEqual([]);
    }),
    seeded(400),
  );
});

describe('provenance', () => {
  function mentions(answer: string, told: string) {
    const evidence = new Evidence();
    evidence.add(findingsInText(told, 'user'));
    return mentionsIn(answer, evidence);
  }
  const origins = (said: string, told: string) => mentions(`It is ${said} now.`, told).map(({ origin }) => origin);

  test('marks parts of the answer, in order and apart', () => {
    const words = ['Ana', 'Torres', 'R002', '12', '500', '2026', 'mayo', 'de', 'mil', 'pm', 'https://a.b', '```', '**'];
    const text = soup([...words, ...'   \n.,:-/|[]()#_İ😀\u0301\u00a0'], 25);
    fc.assert(
      fc.property(text, text, (answer, told) => {
        for (const found of [mentions(answer, told), tokensOf(answer)]) {
          let last = 0;
          for (const { start, end, text: own } of found) {
            expect([last <= start && start < end, answer.slice(start, end).normalize('NFKC')]).toEqual([
              true,
              own.normalize('NFKC'),
            ]);
            last = end;
          }
        }
      }),
      seeded(500),
    );
  });

  test('finds a number as each locale writes it, and not its neighbour', () => {
    const formats = ['en-US', 'es-ES', 'de-DE', 'fr-FR'].map((locale) => new Intl.NumberFormat(locale));
    fc.assert(
      fc.property(fc.nat(1e11), fc.constantFrom(...formats), (cents, { format }) => {
        expect(origins(format(cents / 100), `${cents / 100}`)).toEqual(['user']);
        expect(origins(format(cents / 100), `${(cents + 100) / 100}`)).toEqual(['none']);
      }),
      seeded(300),
    );
  });

  test('finds a date as each locale writes it, and not the next day', () => {
    const formats = ['en-US', 'en-GB', 'es-ES'].flatMap((locale) =>
      ['short', 'medium', 'long'].map((dateStyle) => new Intl.DateTimeFormat(locale, { dateStyle, timeZone: 'UTC' })),
    );
    const day = (number: number) => new Date(Date.UTC(2000, 0, 1 + number));
    fc.assert(
      fc.property(fc.nat(20_000), fc.constantFrom(...formats), (number, { format }) => {
        expect(origins(format(day(number)), day(number).toISOString())).toEqual(['user']);
        expect(origins(format(day(number)), day(number + 1).toISOString())).toEqual(['none']);
      }),
      seeded(300),
    );
  });
});

describe('an import', () => {
  test('reads a value as JSON and as Node print it', () => {
    const unlimited = { depth: null, maxArrayLength: null, maxStringLength: null };
    fc.assert(
      fc.property(json, (value) => {
        for (const text of [JSON.stringify(value), JSON.stringify(value, null, 1), inspect(value, unlimited)]) {
          // Node prints this one key in brackets, and no history has it.
          if (!text.includes("['__proto__']")) expect(new LiteralReader(text).read(0)).toEqual(value);
        }
      }),
      seeded(300),
    );
  });

  const converse = [
    { role: 'user', content: [{ text: 'Hola' }] },
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'read', input: { id: 1 } } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', status: 'success', content: [{ json: {} }] } }] },
    { role: 'assistant', content: [{ reasoningContent: { reasoningText: { text: 'Hm' } } }, { text: 'Ya' }] },
  ];
  const openAi = [
    { role: 'user', content: [{ type: 'text', text: 'Hola' }] },
    { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: 'a', content: 'Ya' },
  ];

  test('of a spoilt history gives a question first, or a UserError', () => {
    const spoilt = [converse, openAi].flatMap((history) => [
      mutations(history).map((value) => JSON.stringify(value)),
      typos(inspect(history, { depth: null })),
    ]);
    fc.assert(
      fc.property(fc.oneof(...spoilt), (text) => {
        let first: string;
        try {
          first = readHistory(text, 'history').events[0].type;
        } catch (error) {
          if (error instanceof UserError) return;
          throw error;
        }
        expect(first).toBe('question');
      }),
      seeded(600),
    );
  });
});
