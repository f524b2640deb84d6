import type { IOType } from 'node:child_process';
import { basename, dirname } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { UserProcess } from '../../../base/processes/user-process';
import { Interrupted } from '../../../base/workers/errors';
import { type Address, environmentFor } from '../connection/address';
import { connectionLost } from '../connection/errors';

/** A run of pg_dump, pg_restore or psql. */
export interface Program {
  path: string;
  args: string[];
  /** Where it connects. It is told by its environment, since a command line would show the password. */
  address?: Address;
}

export interface ProgramOptions {
  input?: string | Buffer;
  /** Gives its standard output, which is otherwise discarded. */
  keepOutput?: boolean;
  signal?: AbortSignal;
}

const keptErrorCharacters = 64_000;

/** `output` is the end of its standard error, with no password. */
export class ProgramFailed extends UserError {
  constructor(
    readonly program: Program,
    readonly output: string,
    how: string,
  ) {
    super(() => explain(program, output, how));
  }
}

/** The program ends at the signal, with `Interrupted`, and when Spotter does, however that comes about. */
export async function runProgram(
  program: Program,
  { input, keepOutput, signal }: ProgramOptions = {},
): Promise<Buffer> {
  const { child, done } = start(program, input === undefined ? 'ignore' : 'pipe', keepOutput, signal);
  child.stdin?.end(input);
  const [output] = await Promise.all([buffer(child.stdout ?? Readable.from([])), done]).catch(async (error) => {
    await done;
    throw error;
  });
  return output;
}

/** `first | second`. What passes between them never enters this process. */
export async function pipePrograms(first: Program, second: Program, signal?: AbortSignal): Promise<void> {
  const writer = start(first, 'ignore', true, signal);
  const reader = start(second, writer.child.stdout ?? 'ignore', false, signal);
  writer.child.stdout?.destroy();
  void reader.done.catch(() => writer.end());
  const failures = (await Promise.allSettled([writer.done, reader.done])).flatMap((each) =>
    each.status === 'rejected' ? [each.reason] : [],
  );
  // When one fails, the other only finds that the pipe has ended.
  const isCause = (error: unknown): boolean =>
    !(error instanceof ProgramFailed) || /^(?![\s\S]*could not write to output)[\s\S]*error:/.test(error.output);
  if (failures.length > 0) throw failures.find(isCause) ?? failures.at(-1);
}

function start(program: Program, input: IOType | Readable, keepOutput = false, signal?: AbortSignal) {
  const { path, args, address } = program;
  const env = { ...(address ? environmentFor(address) : process.env), LC_ALL: undefined, LC_MESSAGES: 'C' };
  const running = new UserProcess({
    command: path,
    args: address ? ['--no-password', ...args] : args,
    cwd: dirname(path),
    env: Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined)),
    stdio: [input as IOType, keepOutput ? 'pipe' : 'ignore', 'pipe'],
  });
  let output = '';
  running.child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(-keptErrorCharacters);
  });
  const end = (): void => void running.end();
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end);
  const done = running.ended.then(({ how, error }) => {
    signal?.removeEventListener('abort', end);
    if (how === 'exit code 0') return;
    if (signal?.aborted) throw new Interrupted('cancelled');
    if (error) {
      throw new UserError(
        () =>
          t`${path} cannot be started (${how}). Install PostgreSQL's programs, or set SPOTTER_POSTGRES to their folder.`,
      );
    }
    throw new ProgramFailed(program, address?.password ? hide(output, address.password) : output, how);
  });
  return { child: running.child, done, end };
}

/** Only as a word of its own, or a short password would riddle the message. */
function hide(text: string, password: string): string {
  return text.replace(new RegExp(`(?<!\\w)${password.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(?!\\w)`, 'g'), '***');
}

function explain({ path, address }: Program, output: string, how: string): string {
  const name = basename(path);
  // The statement that failed is left out, since its text can hold a secret.
  const said =
    (/\berror: (.*)/.exec(output) ?? /\b(?:ERROR|FATAL|PANIC): +(.*)/.exec(output))?.[1] ??
    output.trim().split('\n').at(-1);
  const cause = (said || how).replace(/could not execute query: |\b(?:ERROR|FATAL|PANIC): +|\.$/g, '');
  if (/No space left on device|quota exceeded|could not extend file/i.test(output))
    return t`The server's disk is full. Free some space, as "spotter prune" does with old copies, and try again.`;
  if (/version mismatch/.test(output))
    return t`${name} is older than the database's server. Install PostgreSQL's programs in the server's version, or set SPOTTER_POSTGRES to their folder.`;
  const [lost] =
    /.*(?:connection to (?:the )?server|server closed|terminating connection|SSL SYSCALL).*/.exec(output) ?? [];
  if (address && lost) return connectionLost(address, lost.replace(/^.*?(?:from server|error|FATAL): +/, '')).message;
  return t`${name} failed: ${cause}. Correct that, and try again.`;
}
