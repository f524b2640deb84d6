import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { delimiter } from 'node:path';
import { isObject } from '../../../../base/json';
import { programFolder } from './host-link';

type Variables = Record<string, unknown>;
type Spawner = { spawn(options: { envPairs?: string[] }): unknown };

const { SPOTTER_NODE_HOOKS: nodeHooks = '', SPOTTER_NOW, SPOTTER_SERVER } = process.env;

/** A child that is given an environment of its own, as an MCP server is, would otherwise reach the real database. */
export function carryHooksToChildren(): void {
  const spawner = childProcess.ChildProcess.prototype as unknown as Spawner;
  const { spawn } = spawner;
  spawner.spawn = function (options) {
    const given = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/(?<!^)=(.*)/s)));
    options.envPairs = Object.entries(withHooks(given)).map(([name, value]) => `${name}=${value}`);
    return spawn.call(this, options);
  };
  const inOptions = (arg: unknown): unknown =>
    isObject(arg) && isObject(arg.env) ? { ...arg, env: withHooks(arg.env) } : arg;
  for (const name of ['spawnSync', 'execSync', 'execFileSync'] as const) {
    const run = childProcess[name] as (...args: unknown[]) => unknown;
    Object.assign(childProcess, { [name]: (...args: unknown[]) => run(...args.map(inOptions)) });
  }
  syncBuiltinESMExports();
}

function withHooks(variables: Variables): Variables {
  const [options, path] = [String(variables.NODE_OPTIONS ?? ''), String(variables.PYTHONPATH ?? '')];
  return {
    ...variables,
    // Node loads a file once, however often it is named.
    NODE_OPTIONS: options.startsWith(nodeHooks) ? options : `${nodeHooks} ${options}`.trim(),
    PYTHONPATH: path.startsWith(programFolder) ? path : [programFolder, path].filter(Boolean).join(delimiter),
    SPOTTER_PROGRAM: programFolder,
    SPOTTER_NODE_HOOKS: nodeHooks,
    ...(SPOTTER_NOW && { SPOTTER_NOW }),
    ...(SPOTTER_SERVER && { SPOTTER_SERVER }),
  };
}
