import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, vi } from 'vitest';
import type { Json } from '../../../src/base/json';
import type { CodeScope, McpSource } from '../../../src/core/ports/tool-host';
import { McpHost, type McpOptions } from '../../../src/tools/mcp/host';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';

export const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist');
export const fixture = (name: string) => resolve('test/tools/mcp/servers', name);

/** The real host, with one server in a folder of its own. */
export function connect(server: McpSource['server'], options: Partial<McpOptions> = {}, folder = scratchFolder()) {
  const host = new McpHost({ dist, ...options });
  onTestFinished(() => host.dispose());
  const source: McpSource = { kind: 'mcp', folder, server };
  const list = () => host.list(source);
  return {
    host,
    folder,
    list,
    names: async () => (await list()).map((tool) => tool.name),
    call: (name: string, input: Json = {}, { seconds = 30, signal = new AbortController().signal } = {}) =>
      host.call(source, name, input, { limits: { toolSeconds: seconds }, signal } as CodeScope),
  };
}

/** Makes one call from a process of its own, as the command line does. */
export function callFromProgram(server: McpSource['server'], tool: string) {
  const folder = scratchFolder();
  const outfile = join(folder, 'parent.cjs');
  buildSync({ entryPoints: [fixture('parent.ts')], outfile, bundle: true, platform: 'node' });
  const program = start(process.execPath, [outfile, dist, JSON.stringify(server), tool], { cwd: folder });
  onTestFinished(() => void program.child.kill('SIGKILL'));
  return { ...program, folder };
}

export function linesOf(folder: string, name: string) {
  const file = join(folder, name);
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

export const until = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to collect an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Every process of the test servers notes its id in the file `pids`. */
export async function expectAllGone(folder: string, amount: number) {
  const pids = linesOf(folder, 'pids').map(Number);
  expect(pids).toHaveLength(amount);
  await until(() => expect(pids.filter(isRunning)).toEqual([]));
}
