import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { chromium } from 'playwright-core';
import which from 'which';
import { codeServerEnvironment, findCodeServer, freePort } from '../../scripts/start/editors';
import { vsixFile } from '../../scripts/vsix';
import { addLanguagePack } from './language-pack';
import { patienceMs } from './pace.mts';

const launcher = findCodeServer();
const browserPath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

/** Why the tests that drive a real workbench cannot run here. */
export const noCodeServer = launcher && browserPath ? undefined : 'needs code-server and Chromium on PATH';
if (noCodeServer && process.env.CI) throw new Error(`The editor suite ${noCodeServer}.`);

const quietSettings = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.colorTheme': 'Dark Modern',
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  // With no GPU, whatever moves keeps a core busy.
  'workbench.reduceMotion': 'on',
  'editor.cursorBlinking': 'solid',
  // A test's pointer rests where it last clicked, and a tooltip would cover the row that it clicks next.
  'workbench.hover.delay': 3_600_000,
  'files.autoSave': 'off',
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'telemetry.telemetryLevel': 'off',
  'security.workspace.trust.startupPrompt': 'never',
};

interface Options {
  env?: Record<string, string>;
  /** Only the package for a platform has the local model. */
  target?: string;
  askForTrust?: boolean;
  /** The folder of another extension to install. */
  companion?: string;
  /** The display language, such as `es`. */
  language?: string;
}

/** VS Code's own workbench and extension host, with the packaged extension installed, and a browser to show it. */
export async function startCodeServer({
  env = {},
  target = 'universal',
  askForTrust = false,
  companion,
  language,
}: Options = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'spotter-editor-')));
  const extensions = join(home, 'extensions');
  const user = join(home, 'data', 'User');
  mkdirSync(user, { recursive: true });
  const environment = {
    ...codeServerEnvironment(launcher as string),
    HOME: home,
    EXTENSIONS_GALLERY: '{}',
    // The stand-ins speak plain HTTP, so a test that strays to a real service ends on loopback.
    HTTPS_PROXY: 'http://127.0.0.1:9',
    NODE_EXTRA_CA_CERTS: undefined,
    NODE_COMPILE_CACHE: resolve('.cache', 'compiled'),
    ...env,
  };
  const folders = ['--user-data-dir', join(home, 'data'), '--extensions-dir', extensions];
  const packages = [vsixFile(target), ...(companion ? [await pack(companion, home)] : [])];
  await promisify(execFile)(
    launcher as string,
    [...folders, ...packages.flatMap((file) => ['--install-extension', file])],
    {
      env: environment,
    },
  );

  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--auth', 'none', '--bind-addr', address, '--disable-telemetry', '--disable-update-check'];
  if (language) {
    addLanguagePack(join(home, 'data'), language);
    flags.push('--locale', language);
  }
  const server = spawn(
    launcher as string,
    [...folders, ...flags, ...(askForTrust ? [] : ['--disable-workspace-trust'])],
    {
      env: environment,
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  await new Promise((listening, reject) => {
    server.stdout.on('data', (data) => String(data).includes('HTTP server listening') && listening(undefined));
    server.once('exit', () => reject(new Error('code-server ended before it was listening.')));
  });
  const browser = await chromium.launch({
    executablePath: browserPath as string,
    args: [
      ...['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking'],
      ...['--disable-component-update', '--disable-sync'],
      // Nothing but loopback resolves. The webviews' own host names are answered by their service worker.
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  return {
    home,
    address,
    /** A page as a new user has it: no setting, choice or key of an earlier one is left. */
    async newPage(settings: object = {}) {
      for (const folder of ['globalStorage', 'workspaceStorage', 'Backups', 'State'])
        rmSync(join(user, folder), { recursive: true, force: true, maxRetries: 5 });
      writeFileSync(join(user, 'settings.json'), JSON.stringify({ ...quietSettings, ...settings }));
      const page = await browser.newPage({
        // Compressing the workbench costs more than sending it over loopback.
        extraHTTPHeaders: { 'accept-encoding': 'identity' },
        viewport: { width: 1500, height: 900 },
        permissions: ['clipboard-read', 'clipboard-write'],
      });
      page.setDefaultTimeout(patienceMs);
      return page;
    },
    installed: join(extensions, readdirSync(extensions).find((name) => name.startsWith('spotter.')) as string),
    async close() {
      await browser.close();
      process.kill(-(server.pid as number), 'SIGKILL');
      await once(server, 'exit');
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function pack(folder: string, into: string) {
  const packagePath = join(into, 'companion.vsix');
  await createVSIX({ cwd: folder, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return packagePath;
}

export type CodeServer = Awaited<ReturnType<typeof startCodeServer>>;
