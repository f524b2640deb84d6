import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { nodeLaunch } from '../../../src/base/processes/user-process';
import { pipeChannel, processChannel, threadChannel } from '../../../src/base/workers/channels';
import { PeerLost } from '../../../src/base/workers/errors';
import { RestartingClient } from '../../../src/base/workers/restarting-client';
import { scratchFolder } from '../../support/files';

const handlers = `{
  count: () => (globalThis.count = (globalThis.count ?? 0) + 1),
  nothing() {},
  refuse() { throw new UserError('No.') },
  async talk(word, { report, ask }) { report(word); return ask(word) },
  async tick(_, { report }) {
    for (let at = 0; at < 15; at++) report(await new Promise((go) => setTimeout(go, 100, at)));
  },
  wait: (_, { signal }) => new Promise((go) => (signal.onabort = () => go())),
  spin() { for (;;); },
  exit: () => process.exit(3),
}`;
const onPipe = (script: string) =>
  pipeChannel(
    { ...nodeLaunch([script], '.', {}), stdio: ['ignore', 'pipe', 'pipe', 'overlapped'], descriptors: [3, 3] },
    () => {},
  );

describe.for([
  ['a thread', threadChannel, `serveThread(${handlers})`],
  ['a process', processChannel, `serveProcess(${handlers})`],
  ['a pipe', onPipe, `servePipe(3, ${handlers})`],
] as const)('over %s', ([, channelOf, serve]) => {
  async function connect() {
    const outfile = join(scratchFolder(), 'peer.cjs');
    const contents = `import { UserError } from '../errors'; import * as server from './server'; server.${serve}`;
    buildSync({
      stdin: { contents, resolveDir: resolve('src/base/workers') },
      bundle: true,
      platform: 'node',
      outfile,
    });
    const client = new RestartingClient(channelOf(outfile));
    onTestFinished(() => client.dispose());
    expect(await client.ask('count')).toBe(1);
    return client;
  }

  test('values, errors, progress and questions arrive', async () => {
    const { ask } = await connect();
    expect(await ask('nothing')).toBeUndefined();
    await expect(ask('refuse')).rejects.toEqual(new UserError('No.'));
    const seen = [];
    const options = { onProgress: (word) => seen.push(word), onQuestion: async (word) => `${word}!` };
    expect([await ask('talk', 'ñ', options), seen]).toEqual(['ñ!', ['ñ']]);
    await ask('tick', undefined, { seconds: 1, progressRestartsTimer: true });
  });

  test('a peer that stops when told is kept, and one that does not is replaced', async () => {
    const { ask } = await connect();
    await expect(ask('wait', 0, { seconds: 0.01, graceMs: 30_000 })).rejects.toMatchObject({ reason: 'timeout' });
    expect(await ask('count')).toBe(2);
    const signal = AbortSignal.timeout(100);
    await expect(ask('spin', 0, { signal, graceMs: 10 })).rejects.toMatchObject({ reason: 'cancelled' });
    expect(await ask('count')).toBe(1);
  });

  test('a lost peer fails its own request only', async () => {
    const { ask } = await connect();
    const [lost, next] = [ask('exit'), ask('count')];
    await expect(lost).rejects.toBeInstanceOf(PeerLost);
    expect(await next).toBe(1);
  });
});
