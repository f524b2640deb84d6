import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test.for(['extension', 'cli'])('the %s holds none of the heavy libraries', (bundle) => {
  const dist = `${process.env.SPOTTER_TEST_ROOT}/dist`;
  const sources = readdirSync(dist)
    .filter((name) => name.startsWith(bundle) && name.endsWith('.map'))
    .flatMap((name) => JSON.parse(readFileSync(`${dist}/${name}`, 'utf8')).sources);
  expect(sources.filter((source: string) => source.includes('core/loop/loop.ts'))).toHaveLength(1);
  expect(
    sources.filter((source: string) =>
      /node_modules\/(@aws-sdk|@smithy|@anthropic-ai|openai|@huggingface|ajv\/(?!lib\/runtime)|sucrase|@modelcontextprotocol|sql\.js|node-llama-cpp)/.test(
        source,
      ),
    ),
  ).toEqual([]);
});
