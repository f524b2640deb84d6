import { exec } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { own } from '../src/base/json';
import { binaryPackages, findPackage } from '../src/providers/local/runtime';

/** The VS Code targets whose package can carry the local model's runtime. */
export const targets: readonly string[] = Object.keys(binaryPackages);

const root = fileURLToPath(new URL('..', import.meta.url));
const library = 'node-llama-cpp';
/** What the library reads rather than imports. */
const dataFiles = ['llama/binariesGithubRelease.json', 'llama/llama.cpp.info.json'];
const licenceFile = /^(licen[cs]e|copying|notice)/i;
const unusedAtRunTime = /(\.d\.ts|\.map|\.lib|\.exp|\.pdb|README\.md)$/;

/** Puts into `<destinationFolder>/node_modules` the least that node-llama-cpp needs to run on the target. */
export async function copyRuntime(target: string, destinationFolder: string): Promise<void> {
  const binaries = own(binaryPackages, target);
  if (!binaries) throw new Error(`There is no runtime for "${target}". The targets are: ${targets.join(', ')}.`);
  if (!findPackage(library, root)) throw new Error(`${library} is missing. Run \`npm install --include=optional\`.`);

  for (const file of await libraryFiles()) await cp(join(root, file), join(destinationFolder, file));

  const { version } = JSON.parse(await readFile(join(root, 'node_modules', library, 'package.json'), 'utf8'));
  const scratch = await mkdtemp(join(tmpdir(), 'spotter-runtime-'));
  try {
    const source = findPackage(binaries, root) ?? (await fetchPackage(binaries, version, scratch));
    const filter = (file: string): boolean => !unusedAtRunTime.test(file);
    await cp(source, join(destinationFolder, 'node_modules', binaries), { recursive: true, dereference: true, filter });
  } finally {
    // On Windows a virus scanner can still hold a binary that npm has just written.
    await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * The modules that importing the library can reach, with their manifests and licences. esbuild only traces them: the
 * library finds its own files by their paths, so it cannot be bundled.
 */
async function libraryFiles(): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`./node_modules/${library}/dist/index.js`],
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    // Resolve as Node does, not as a bundler would.
    conditions: [],
    mainFields: ['main'],
    preserveSymlinks: true,
    // The last is a native helper of the library's downloader, which Spotter does not use.
    external: ['@node-llama-cpp/*', 'electron', '@reflink/*'],
    logLevel: 'error',
  });
  const files = [...Object.keys(metafile.inputs), ...dataFiles.map((file) => `node_modules/${library}/${file}`)];
  const folders = new Set(files.flatMap((file) => foldersAbove(relative(root, join(root, file)))));
  for (const folder of folders) {
    for (const name of await readdir(join(root, folder))) {
      if (name === 'package.json' || licenceFile.test(name)) files.push(join(folder, name));
    }
  }
  return files;
}

function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder.includes(sep) ? [folder, ...foldersAbove(folder)] : [];
}

/** `--force` lets npm install a package that is meant for another platform. */
async function fetchPackage(name: string, version: string, folder: string): Promise<string> {
  await writeFile(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies: { [name]: version } }));
  await promisify(exec)('npm install --force --ignore-scripts --no-audit --no-fund --prefix .', { cwd: folder });
  return join(folder, 'node_modules', name);
}
