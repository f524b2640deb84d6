import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Json } from '../../../src/base/json';
import type { ModuleSource } from '../../../src/core/ports/tool-host';
import type { FileHostOptions } from '../../../src/tools/code/tool-file';
import { ModuleHost } from '../../../src/tools/module/host';
import { database } from '../../database/support';
import { dist, scratchFolder } from '../../support/files';
import { scopeOf, writeFiles } from '../processes/support';

/** The first file is the module. */
export function openModule(files: Record<string, string>, options?: FileHostOptions) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  const source: ModuleSource = { kind: 'module', file: join(folder, Object.keys(files)[0]), folder };
  const host = new ModuleHost({ dist, database, ...options });
  onTestFinished(() => host.dispose());
  return {
    host,
    folder,
    list: () => host.list(source),
    call: (name: string, input: Json = {}, scope?: Parameters<typeof scopeOf>[0]) =>
      host.call(source, name, input, scopeOf(scope)),
  };
}

/** A module with one tool for each function body. */
export function openTools(bodies: Record<string, string>, options?: FileHostOptions) {
  const tools = Object.entries(bodies).map(
    ([name, body]) =>
      `export const ${name} = { description: '', async run(input, { db, context, signal }) { ${body} } };`,
  );
  return openModule({ 'tools.mjs': ["import fs from 'node:fs';", ...tools].join('\n') }, options);
}
