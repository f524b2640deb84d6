// npm run package [-- --target TARGET|all]. With no target: the universal package, and this computer's.
import { parseArgs } from 'node:util';
import { messageOf } from '../src/base/errors';
import { targets } from './runtime-files';
import { bestTarget, makeVsix } from './vsix';

async function main(): Promise<void> {
  const { target } = parseArgs({ options: { target: { type: 'string' } } }).values;
  const wanted = target === 'all' ? ['universal', ...targets] : target ? [target] : ['universal', bestTarget()];
  for (const each of new Set(wanted)) await makeVsix(each);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
