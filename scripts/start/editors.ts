import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import spawn from 'cross-spawn';
import which from 'which';
import { report } from '../../src/hosts/cli/terminal';
import { bestTarget, makeVsix, root } from '../vsix';

/** Opens a folder with the extension loaded, and resolves to an exit status. */
type Editor = (folder: string, model: string | undefined) => Promise<number>;

const cache = join(root, '.cache', 'start');

export async function runToEnd(
  command: string,
  parameters: string[],
  env: NodeJS.ProcessEnv = process.env,
): Promise<number> {
  const child = spawn(command, parameters, { stdio: 'inherit', env });
  // Ctrl+C reaches the child by itself, and the child decides what it means.
  process.on('SIGINT', () => undefined).on('SIGTERM', () => child.kill());
  const [status] = await once(child, 'exit');
  return status ?? 1;
}

export function findCodeServer(): string | undefined {
  const installed = join(root, '.cache', 'code-server', 'bin', 'code-server');
  return which.sync('code-server', { nothrow: true }) ?? (existsSync(installed) ? installed : undefined);
}

/** Its launcher takes the first Node on PATH, and on Node 20 no extension activates. */
export function codeServerEnvironment(launcher: string): NodeJS.ProcessEnv {
  return { ...process.env, PATH: `${dirname(launcher)}${delimiter}${process.env.PATH}` };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Where the installers put the launcher, for one person or for all. It need not be on PATH. */
function usualPlaces(): string[] {
  const { LOCALAPPDATA = '', ProgramFiles = '' } = process.env;
  if (process.platform === 'win32')
    return [join(LOCALAPPDATA, 'Programs'), ProgramFiles].map((at) => join(at, 'Microsoft VS Code', 'bin', 'code.cmd'));
  return [homedir(), '/'].map((at) => join(at, 'Applications/Visual Studio Code.app/Contents/Resources/app/bin/code'));
}

function findDesktop(): string | undefined {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  const onPath = ['code', 'code-insiders', 'codium'].map((name) => which.sync(name, { nothrow: true }));
  const candidates = [...onPath, ...usualPlaces()];
  // In a remote terminal, `code` only talks to the window that is already open.
  return candidates.find((path): path is string => path !== null && existsSync(path) && !path.includes('remote-cli'));
}

export function findEditor(): Editor | undefined {
  const [desktop, server] = [findDesktop(), findCodeServer()];
  if (desktop)
    return async (folder, model) =>
      runToEnd(desktop, [`--extensionDevelopmentPath=${root}`, await workspaceFile(folder, model)]);
  return server ? async (folder, model) => serve(server, await workspaceFile(folder, model)) : undefined;
}

/** The settings go in a workspace file of this script's own, so that the user's are never rewritten. */
async function workspaceFile(folder: string, model: string | undefined): Promise<string> {
  const file = join(cache, 'gimnasio.code-workspace');
  const settings = {
    'spotter.openOnStartup': true,
    'spotter.model': model ?? '',
    'workbench.startupEditor': 'none',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'editor.minimap.enabled': false,
    'git.enabled': false,
  };
  await mkdir(cache, { recursive: true });
  await writeFile(file, JSON.stringify({ folders: [{ path: folder }], settings }, null, 2));
  return file;
}

async function serve(launcher: string, workspace: string): Promise<number> {
  const env = codeServerEnvironment(launcher);
  // The launcher splits its arguments at spaces, which the checkout's own path may have.
  process.chdir(root);
  const folders = ['--user-data-dir', '.cache/start/data', '--extensions-dir', '.cache/start/extensions'];
  const vsix = (await makeVsix(bestTarget())).slice(root.length);
  const installed = await runToEnd(launcher, [...folders, '--install-extension', vsix, '--force'], env);
  if (installed !== 0) return installed;
  const address = `127.0.0.1:${await freePort()}`;
  report(`\nOpen http://${address}/?workspace=${encodeURIComponent(workspace)}`, 'good');
  report("The password is in code-server's config file, named below. Ctrl+C ends the server.\n");
  return runToEnd(launcher, [...folders, '--bind-addr', address, '--disable-telemetry', '--disable-update-check'], env);
}
