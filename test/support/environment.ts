import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';

// No test may find the developer's own account, models, servers or instance metadata.
for (const name of Object.keys(process.env)) {
  if (/^(AWS|OPENAI|ANTHROPIC)_/.test(name)) delete process.env[name];
}
const home = mkdtempSync(join(tmpdir(), 'spotter-home-'));
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: join(home, 'aws-config'),
  AWS_SHARED_CREDENTIALS_FILE: join(home, 'aws-credentials'),
  SPOTTER_LOCAL_SERVERS: '',
  SPOTTER_USERS_MODELS: process.env.SPOTTER_USERS_MODELS ?? process.env.SPOTTER_MODELS ?? '',
  SPOTTER_MODELS: join(home, 'models'),
});
afterAll(() => rmSync(home, { recursive: true, force: true }));

// A property fails on every run or on none. SPOTTER_PROPERTY_SEED tries other inputs.
fc.configureGlobal({ seed: Number(process.env.SPOTTER_PROPERTY_SEED ?? 1) });

// While one compiled copy of SQLite lives, V8 shares its code with every worker of this process.
const sqlite = new WebAssembly.Module(readFileSync('node_modules/sql.js/dist/sql-wasm.wasm'));
Object.assign(globalThis, { compiledSqlite: sqlite });
