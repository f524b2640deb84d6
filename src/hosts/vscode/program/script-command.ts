import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/* How to start a source file. The command names nothing of this computer, since the agent file is shared. */

export const scriptName = /\.(py|[cm]?[jt]s)$/;

const projectFiles = {
  python: /^(pyproject\.toml|requirements\.txt|setup\.py|Pipfile|\.venv)$/,
  node: /^package\.json$/,
};
/** A program opens these by a relative path, so it is run where they are. */
const dataFiles = /^\.env$|\.(db|db3|sqlite|sqlite3)$/;

/** `root` is the workspace folder, above which nothing is looked for. */
export function scriptCommand(file: string, root: string): { folder: string; command: string[] } {
  const folders = foldersAbove(file, root);
  const isPython = file.endsWith('.py');
  const isPackage = (folder: string): boolean => existsSync(join(folder, '__init__.py'));
  const pathFrom = (folder: string): string => relative(folder, file).replaceAll(sep, '/');
  const aboveItsPackage = isPython && isPackage(dirname(file)) && folders.find((folder) => !isPackage(folder));
  if (aboveItsPackage && importsItsPackage(file, pathFrom(aboveItsPackage).split('/')[0] ?? ''))
    return {
      folder: aboveItsPackage,
      command: ['python', '-m', pathFrom(aboveItsPackage).slice(0, -3).replaceAll('/', '.')],
    };

  const marks = projectFiles[isPython ? 'python' : 'node'];
  const isProjectFolder = (folder: string): boolean =>
    readdirSync(folder).some((name) => marks.test(name) || dataFiles.test(name));
  const folder = folders.find(isProjectFolder) ?? dirname(file);
  const hasTsx = /\.[cm]?ts$/.test(file) && folders.some((each) => existsSync(join(each, 'node_modules', 'tsx')));
  const path = pathFrom(folder).replace(/^-/, './-');
  return { folder, command: isPython ? ['python', path] : hasTsx ? ['npx', 'tsx', path] : ['node', path] };
}

/** The nearest first. */
function foldersAbove(file: string, root: string): string[] {
  const folder = dirname(file);
  return folder === root || folder === dirname(folder) ? [folder] : [folder, ...foldersAbove(folder, root)];
}

/** Such a file works only as a module. */
function importsItsPackage(file: string, name: string): boolean {
  const imported = [...readFileSync(file, 'utf8').matchAll(/^\s*(?:from|import)\s+([\w.]+)/gm)];
  return imported.some(([, module = '']) => ['', name].includes(module.split('.')[0] ?? ''));
}
