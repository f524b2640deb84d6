import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatNumberIn } from '../../src/core/l10n';

test.for(['en', 'es', 'es-MX'])('a number in %s is written as Intl writes it', (tag) => {
  const numbers = fc.oneof(fc.integer({ min: -20_000, max: 20_000 }), fc.maxSafeInteger(), fc.double());
  fc.assert(
    fc.property(numbers, (amount) => {
      expect(formatNumberIn(tag, amount)).toBe(Object.is(amount, -0) ? '0' : amount.toLocaleString(tag));
    }),
    { seed: 1, numRuns: 2000, examples: [[999], [1000], [9999], [10_000], [-1000], [-10_000], [1e21]] },
  );
});
