import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import spawn from 'cross-spawn';

interface Options {
  cwd: string;
  input?: string;
  env?: NodeJS.ProcessEnv;
}

/** Runs a program with no terminal. `result.json` is its standard output, parsed. */
export function start(command: string, parameters: string[], { cwd, input = '', env }: Options) {
  const child = spawn(command, parameters, { cwd, env: { ...process.env, ...env } });
  // A program may end before its input is written, and its status then says more than the broken pipe.
  child.stdin.on('error', () => undefined).end(input);
  const result = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([stdout, stderr, [status]]) => ({
      status,
      stdout,
      stderr,
      get json() {
        return JSON.parse(stdout);
      },
    }),
  );
  return { child, result };
}

/** For a run on a later day. */
export const later = { NODE_OPTIONS: `--require ${JSON.stringify(resolve('test', 'support', 'later.cjs'))}` };
