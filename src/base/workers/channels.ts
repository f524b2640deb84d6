/** The three ways to a peer. Each starts the peer when a client opens it. */
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../errors';
import { t } from '../l10n';
import { messageLine, readMessages } from '../processes/message-lines';
import { type Launch, UserProcess } from '../processes/user-process';
import { MessageTooLarge, PeerLost } from './errors';
import type { ToPeer } from './protocol';

export interface Channel {
  readonly running: boolean;
  /** A message to a peer that has gone is dropped. */
  send(message: ToPeer): void;
  keepParentAlive(keep: boolean): void;
  /** Kills the peer, and resolves once it is gone. */
  end(): Promise<void>;
}

export type OpenChannel = (listener: { onMessage(message: object): void; onBroken(error: Error): void }) => Channel;

/** A worker thread, whose script calls `serveThread`. */
export function threadChannel(script: string, workerData?: unknown): OpenChannel {
  return ({ onMessage, onBroken }) => {
    const worker = new Worker(script, { workerData })
      .on('message', onMessage)
      .on('error', (error) => onBroken(new PeerLost({ how: messageOf(error), error })))
      .on('exit', () => onBroken(new PeerLost({ how: 'The worker thread ended.' })));
    return {
      running: true,
      send: (message) => worker.postMessage(message),
      keepParentAlive: (keep) => (keep ? worker.ref() : worker.unref()),
      end: async () => void (await worker.terminate()),
    };
  };
}

/** One of our own scripts in a Node process, which calls `serveProcess`. It is not killed if this process is. */
export function processChannel(
  script: string,
  { env = process.env, cwd, onStderr }: { env?: NodeJS.ProcessEnv; cwd?: string; onStderr?(text: string): void } = {},
): OpenChannel {
  return ({ onMessage, onBroken }) => {
    // In VS Code, execPath is Electron. spawn, unlike fork, passes on none of the host's own flags.
    const child = spawn(process.execPath, [script], {
      cwd,
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', onStderr ? 'pipe' : 'ignore', 'ipc'],
      windowsHide: true,
    }).on('message', onMessage);
    if (onStderr) child.stderr?.setEncoding('utf8').on('data', onStderr);
    const ended = new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(error.message));
      // `close` comes after the last of stderr, which says why.
      child.on('close', (code, signal) => resolve(signal ?? t`exit code ${String(code)}`));
    }).then((how) => onBroken(new PeerLost({ how })));
    const keepParentAlive = (keep: boolean): void => {
      for (const handle of [child, child.channel, child.stderr as Socket | null]) handle?.[keep ? 'ref' : 'unref']();
    };
    return {
      get running() {
        return child.connected;
      },
      send: (message) => child.connected && child.send(message, () => undefined),
      keepParentAlive,
      end() {
        keepParentAlive(true);
        child.kill('SIGKILL');
        return ended;
      },
    };
  };
}

export interface PipeLaunch extends Launch {
  /** The child's descriptors for the messages that it reads and writes. */
  descriptors: [input: number, output: number];
}

const maxLineCharacters = 16_000_000;

/** A process that runs users' code, and speaks lines of JSON. `onOutput` gets all else that it writes. */
export function pipeChannel({ descriptors, ...launch }: PipeLaunch, onOutput: (text: string) => void): OpenChannel {
  return ({ onMessage, onBroken }) => {
    const peer = new UserProcess(launch);
    const [input, output] = descriptors;
    const pipes = peer.child.stdio ?? [];
    const onTooLong = (): void => onBroken(new MessageTooLarge(maxLineCharacters));
    for (const [descriptor, pipe] of (pipes as (Readable | null)[]).entries()) {
      if (!pipe || descriptor === 0) continue;
      if (descriptor !== output) pipe.setEncoding('utf8').on('data', onOutput);
      else readMessages(pipe, { onMessage, onNoise: onOutput, maxCharacters: maxLineCharacters, onTooLong });
    }
    void peer.ended.then((ending) => onBroken(new PeerLost(ending)));
    return {
      get running() {
        return peer.running;
      },
      send: (message) => peer.running && (pipes[input] as Writable | undefined)?.write(messageLine(message)),
      keepParentAlive: (keep) => peer.keepParentAlive(keep),
      end: () => peer.end(),
    };
  };
}
