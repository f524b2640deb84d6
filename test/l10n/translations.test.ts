import { readFileSync } from 'node:fs';
import { afterEach, expect, test } from 'vitest';
import { readAreas } from '../../scripts/l10n/bundles.mjs';
import { findGaps } from '../../scripts/l10n/gaps';
import { allUses, usesIn } from '../../scripts/l10n/messages';
import { counted, inEnglish, t, useLanguage } from '../../src/base/l10n';

afterEach(() => useLanguage('en', {}));

test('the Spanish is complete, used and consistent', () => {
  const areas = readAreas('.', 'es');
  expect(findGaps(allUses('.'), areas)).toEqual([]);
});

test('each kind of gap is found', () => {
  const source = [
    "import { counted, t } from '../base/l10n';",
    '// t`A comment`',
    'const page = <p title={t`Open`}>{t`Has $' + "{counted(n, 'reply', 'replies')}`} {counted(n, noun)}</p>;",
  ].join('\n');
  const areas = new Map<string, Record<string, string>>([
    ['debug', { Open: 'Abierto', Gone: 'Ido' }],
    ['webview', { Open: 'Abrir', 'Has {0}': 'Tiene {1}', '{0} reply': '{0} respuesta' }],
  ]);
  const gaps = findGaps(usesIn('webview/page.tsx', source), areas);
  expect(gaps.map(({ kind, area, message }) => `${kind} ${area} ${message}`)).toEqual([
    'missing webview {0} replies',
    'not-literal webview src/webview/page.tsx:3',
    'conflict debug Open',
    'conflict webview Open',
    'unused debug Gone',
    'placeholders webview Has {0}',
  ]);
});

test('the built bundle translates, and leaves values and text for a model as they are', () => {
  useLanguage('es', JSON.parse(readFileSync(`${process.env.SPOTTER_TEST_ROOT}/dist/l10n/bundle.l10n.es.json`, 'utf8')));
  expect(counted(12345, 'row')).toBe('12.345 filas');
  expect(inEnglish(() => counted(12345, 'row'))).toBe('12,345 rows');
  expect(counted(1, 'row')).toBe('1 fila');
  expect(t`{ ${'a'}: {${'b'}} }`).toBe('{ a: {b} }');
  expect(t`constructor`).toBe('constructor');
  expect(t`Not translated: ${'{1} $&'} ${2}`).toBe('Not translated: {1} $& 2');
});
