import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Json } from '../../src/base/json';
import type { PythonSource } from '../../src/core/ports/tool-host';
import { CodeHosts } from '../../src/tools/code/code-hosts';
import { PythonHost } from '../../src/tools/python/host';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { database } from '../database/support';
import { productRoot, scratchFolder } from '../support/files';
import { scopeOf, writeFiles } from '../tools/processes/support';

/** Made by scripts/test-python.ts. */
export const python = interpreterIn(resolve('.cache', 'python'));

export const header = 'import json, os, sqlite3, sys; from strands import tool\n';

/** The first file holds the tools. The branch's copy is in NOTES_DB. */
export function openPython(
  files: Record<string, string>,
  { startingData = async () => ({ snapshot: null, writes: [] }), ...options } = {},
) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  const file = join(folder, Object.keys(files)[0]);
  const source: PythonSource = { kind: 'python', file, folder, databaseEnv: { name: 'NOTES_DB', value: '{path}' } };
  const resources = join(productRoot, 'resources');
  const hosts = { python: new PythonHost({ resources, interpreter: () => python, ...options }) };
  const host = new CodeHosts(hosts, { database, root: productRoot });
  onTestFinished(() => host.dispose());
  return {
    host,
    source,
    folder,
    list: () => host.list(source, startingData),
    call: (name: string, input: Json = {}, scope?: Parameters<typeof scopeOf>[0]) =>
      host.call(source, name, input, scopeOf(scope)),
  };
}

/** A file with one tool for each one-line body. `top` runs as it is imported. */
export function openTools(bodies: Record<string, string>, top = '', options = {}) {
  const tools = Object.entries(bodies).map(([name, body]) => `@tool\ndef ${name}():\n    ${body}\n`);
  return openPython({ 'tools.py': [header + top, ...tools].join('\n') }, options);
}
