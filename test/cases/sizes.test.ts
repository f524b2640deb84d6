import { expect, test } from 'vitest';
import { formatBytes } from '../../src/base/text';

test.for([
  [36_864, '37 kB'],
  [999_424, '1 MB'],
  [2 ** 20, '1 MB'],
  [1_500_000, '1.5 MB'],
  [103_200_000, '103 MB'],
  [999_900_000, '1.0 GB'],
] as const)('%d bytes read %s', ([bytes, text]) => {
  expect(formatBytes(bytes)).toBe(text);
});
