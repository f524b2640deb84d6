import { copyFileSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export interface HookFiles {
  nodeHook: string;
  clockHook: string;
  pythonHooks: string;
}

/** Python writes a cache beside its hooks, so they run from a private folder. `root` holds `dist` and `resources`. */
export function installHooks(root: string, folder: string): HookFiles {
  const source = join(root, 'resources', 'python', 'hooks');
  for (const name of readdirSync(source))
    if (name.endsWith('.py')) copyFileSync(join(source, name), join(folder, name));
  return {
    nodeHook: join(root, 'dist', 'node-hook.js'),
    clockHook: join(root, 'dist', 'clock-hook.js'),
    pythonHooks: folder,
  };
}

/** The variables that make Node and Python load the hooks, beside what the environment has them load already. */
export function hookVariables(
  { NODE_OPTIONS = '', PYTHONPATH }: Record<string, string>,
  hooks: HookFiles,
  holdsClock = false,
): { NODE_OPTIONS: string; PYTHONPATH: string } {
  return {
    NODE_OPTIONS: `${preload(hooks.nodeHook)} ${NODE_OPTIONS} ${holdsClock ? preload(hooks.clockHook) : ''}`.trim(),
    PYTHONPATH: [hooks.pythonHooks, PYTHONPATH].filter(Boolean).join(delimiter),
  };
}

/** Node's option for loading a file first. */
export function preload(file: string): string {
  return `--require ${JSON.stringify(file)}`;
}
