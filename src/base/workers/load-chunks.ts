import { createRequire } from 'node:module';
import { inSlices } from './slices';

const load = createRequire(__filename);

function* loadEach(files: string[]): Generator<void, unknown> {
  let last: unknown;
  for (const file of files) {
    yield;
    last = load(`./${file}`);
  }
  return last;
}

/** What an `import()` becomes in the extension and the SDK. `files` are a chunk's own imports, then the chunk. */
export function loadChunks(files: string[]): Promise<unknown> {
  return inSlices(loadEach(files));
}
