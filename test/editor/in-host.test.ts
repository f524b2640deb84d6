import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { noCodeServer, startCodeServer } from './code-server';
import { patienceMs } from './pace.mts';

/** The suite must be inside the extension's folder for the host to give it the same `vscode` module. */
async function buildSuite(extension: string) {
  const outfile = join(extension, '.cache', 'in-host-suite.js');
  await build({
    entryPoints: ['test/editor/in-host-suite.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  return outfile;
}

test('the in-host suite passes in desktop VS Code', { timeout: 600_000 }, async ({ skip }) => {
  skip(
    !noCodeServer && !process.env.SPOTTER_TEST_DESKTOP,
    'code-server runs the same suite; set SPOTTER_TEST_DESKTOP=1 for both',
  );
  const folder = mkdtempSync(join(tmpdir(), 'spotter-host-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const status = await runTests({
    version: '1.114.0',
    extensionDevelopmentPath: process.cwd(),
    extensionTestsPath: await buildSuite(process.cwd()),
    launchArgs: [folder, '--disable-extensions', '--disable-telemetry'],
  });
  expect(status).toBe(0);
});

test('the in-host suite passes on the installed package in code-server', async ({ skip }) => {
  skip(noCodeServer !== undefined, noCodeServer);
  const server = await startCodeServer();
  onTestFinished(server.close);
  const folder = join(server.home, 'workspace');
  mkdirSync(folder);
  const remote = (path: string) => `vscode-remote://${server.address}${path}`;
  const payload = [
    ['extensionDevelopmentPath', remote(server.installed)],
    ['extensionTestsPath', remote(await buildSuite(server.installed))],
  ];
  const page = await server.newPage();
  const log: string[] = [];
  let status: number | undefined;
  await page.exposeFunction('codeAutomationLog', (_type: string, parts: unknown[]) => log.push(parts.join(' ')));
  await page.exposeFunction('codeAutomationExit', (code: number) => {
    status = code;
  });
  await page.goto(`http://${server.address}/?${new URLSearchParams({ folder, payload: JSON.stringify(payload) })}`);
  await expect.poll(() => status, { timeout: 4 * patienceMs }).toBeDefined();
  expect(status, log.join('\n')).toBe(0);
});
