import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { readMessages } from '../../../../base/processes/message-lines';
import { nodeLaunch } from '../../../../base/processes/user-process';
import type { Entrance } from '../link';
import { passwordIn } from './home';
import { type KeeperReply, type KeeperTask, reachKeeper } from './keeper-note';
import { adminRole, serverEnvironment, settings } from './settings';

/** A keeper that is found may be on its way out, and one that is started may lose to another. */
const attempts = 8;

/** Joins the users of a private server, and starts it if there are none. */
export async function leaseServer(dist: string, task: KeeperTask, signal: AbortSignal): Promise<Entrance> {
  for (let attempt = 0; attempt < attempts; attempt++) {
    signal.throwIfAborted();
    const socket = (await reachKeeper(task)) ?? (await startKeeper(dist, task));
    if (socket === 'elsewhere')
      throw new UserError(
        () =>
          t`The copies in ${task.folder} are in use on another computer or in a container. Close Spotter there, and try again in ten seconds.`,
      );
    const entrance = socket && (await enter(socket, task, signal));
    if (entrance) return entrance;
  }
  throw cannotStart(task, 'its keeper ended without a reason');
}

async function enter(socket: Socket, task: KeeperTask, signal: AbortSignal): Promise<Entrance | undefined> {
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const leave = async (): Promise<void> => {
    socket.ref().end();
    await closed;
  };
  signal.addEventListener('abort', leave);
  if (signal.aborted) void leave();
  try {
    const reply = await firstMessage<KeeperReply>(socket);
    if (!reply) return undefined;
    if ('fault' in reply) throw cannotStart(task, reply.fault);
    const admin = {
      host: settings.listen_addresses,
      port: String(reply.port),
      dbname: 'postgres',
      user: adminRole,
      password: await readFile(passwordIn(reply.home), 'utf8'),
      sslmode: 'disable',
    };
    socket.unref();
    return { admin, leave };
  } catch (error) {
    await leave();
    throw error;
  } finally {
    signal.removeEventListener('abort', leave);
  }
}

/** It has a process group of its own, so it outlives whatever ends this one's. */
async function startKeeper(dist: string, task: KeeperTask): ReturnType<typeof reachKeeper> {
  const script = [join(dist, 'postgres-keeper.js'), JSON.stringify(task)];
  const { command, args, cwd, env } = nodeLaunch(script, tmpdir(), serverEnvironment());
  const keeper = spawn(command, args, {
    cwd,
    env,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  keeper.on('error', () => undefined).unref();
  try {
    const { fault } = (await firstMessage<{ fault?: string }>(keeper.stdout)) ?? {};
    if (fault) throw cannotStart(task, fault);
    return await reachKeeper(task);
  } finally {
    keeper.stdout.destroy();
  }
}

function firstMessage<Message>(stream: Readable): Promise<Message | undefined> {
  return new Promise((resolve) => {
    readMessages(stream, { onMessage: (message) => resolve(message as Message) });
    stream.once('close', () => resolve(undefined));
  });
}

function cannotStart({ folder, programs }: KeeperTask, log: string): UserError {
  const lines = log.trim().split('\n');
  const cause = (lines.find((line) => /FATAL|PANIC|error:/.test(line)) ?? lines.at(-1) ?? '').replace(/\s+/g, ' ');
  const nextStep = (): string => {
    if (/ENOSPC|EDQUOT|No space left|quota exceeded/.test(log))
      return t`The disk is full. Make room, for example with "spotter prune".`;
    if (/spawn .*EACCES/.test(log) && process.getuid?.() === 0)
      return t`PostgreSQL does not run as root, and other accounts cannot reach ${programs}. Install it where they can, or run Spotter as another user.`;
    return t`Try again. If its files are damaged, delete ${folder}, and start a new conversation.`;
  };
  return new UserError(() => t`Spotter's own PostgreSQL server did not start (${cause}). ${nextStep()}`);
}
