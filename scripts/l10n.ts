import { fileURLToPath } from 'node:url';
import { readAreas } from './l10n/bundles.mjs';
import { findGaps, type Gap } from './l10n/gaps';
import { allUses } from './l10n/messages';

const headings: Record<Gap['kind'], string> = {
  missing: 'No Spanish',
  unused: 'Nothing uses',
  placeholders: 'Other placeholders than the English',
  conflict: 'Translated in two ways',
  'not-literal': 'The noun of counted() is not a literal',
};

const root = fileURLToPath(new URL('..', import.meta.url));
const wanted = process.argv.slice(2);
const uses = allUses(root);
const areas = readAreas(root, 'es');
const known = new Set([...uses.map(({ area }) => area), ...areas.keys()]);
const unknown = wanted.find((area) => !known.has(area));
if (unknown) {
  console.error(`There are no messages in "${unknown}". The areas are: ${[...known].join(', ')}.`);
  process.exit(2);
}

const gaps = findGaps(uses, areas).filter(({ area }) => wanted.length === 0 || wanted.includes(area));
let last = '';
for (const { kind, message, place } of gaps) {
  const heading = `${headings[kind]}: ${place.replace(/:\d+$/, '')}`;
  if (heading !== last) console.log(heading);
  console.log(`  ${JSON.stringify(message)}`);
  last = heading;
}
console.log(gaps.length === 0 ? 'The Spanish is complete.' : `To mend: ${gaps.length}.`);
process.exitCode = gaps.length === 0 ? 0 : 1;
