import { fileURLToPath } from 'node:url';

export const testModelFile: string = fileURLToPath(
  new URL('../../.cache/test-model/SmolLM2-135M-Instruct-Q8_0.gguf', import.meta.url),
);
