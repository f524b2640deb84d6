import { existsSync } from 'node:fs';
import { serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { codeOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { type Ending, UserProcess } from '../../base/processes/user-process';
import { type Link, maxOutputBytes, type OnBroken, outputLimitError, RequestRefused, ServerError } from './link';
import { readMessages } from './messages';
import type { CommandAddress } from './server';
import type { ServerLog } from './server-log';

/** How long an idle server has to exit by itself once its input is closed. */
const graceMs = 1000;

/** A server in a child process. The SDK's own stdio transport ends only the child, and not what `npx` started. */
export class StdioLink implements Link, Transport {
  readonly transport: Transport = this;
  readonly notifiesWhileIdle = true;
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private process: UserProcess | undefined;
  private isBusy = false;
  private isEnding = false;
  private unfinishedLine = '';
  /** All that it has written since a request began or ended. */
  private bytes = 0;

  constructor(
    private readonly address: CommandAddress,
    private readonly log: ServerLog,
    private readonly onBroken: OnBroken,
  ) {}

  async start(): Promise<void> {
    const { command, args, env, folder } = this.address;
    try {
      this.process = new UserProcess({ command, args, cwd: folder, env });
    } catch (error) {
      throw this.notStarted(error);
    }
    const { child, ended } = this.process;
    child.stdout?.setEncoding('utf8').on('data', (text: string) => this.countOutput(text) && this.read(text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => this.countOutput(text) && this.log.write(text));
    void ended.then((ending) => {
      if (this.unfinishedLine && !this.isEnding) this.log.line(this.unfinishedLine);
      this.onBroken(this.explainEnding(ending));
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A write fails only when the process is exiting, which `ended` reports.
    this.process?.child.stdin?.write(serializeMessage(message));
  }

  setBusy(busy: boolean): void {
    this.isBusy = busy;
    this.bytes = 0;
    this.process?.keepParentAlive(busy);
  }

  async end(): Promise<void> {
    this.isEnding = true;
    await this.process?.end(this.isBusy ? 0 : graceMs);
  }

  /** The SDK calls this when the handshake fails. The host ends the process, once it has the reason. */
  async close(): Promise<void> {
    this.process?.child.stdin?.end();
  }

  /** False once the server has written too much. */
  private countOutput(text: string): boolean {
    this.bytes += Buffer.byteLength(text);
    if (this.bytes > maxOutputBytes) this.onBroken(outputLimitError());
    return this.bytes <= maxOutputBytes;
  }

  private read(text: string): void {
    const lines = text.split('\n');
    lines[0] = this.unfinishedLine + lines[0];
    this.unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      const { stray, messages } = parseLine(line);
      if (stray.trim()) this.log.line(stray.trimEnd());
      for (const message of messages) this.onmessage?.(message);
    }
  }

  private explainEnding({ how, error }: Ending): ServerError {
    if (error) return this.notStarted(error);
    return new ServerError(
      () => t`exited (${how}) before it answered. Look at what it printed, or run its command in a terminal.`,
    );
  }

  private notStarted(error: unknown): ServerError {
    const { command, folder } = this.address;
    if (!existsSync(folder))
      return new RequestRefused(() => t`could not start: the folder ${folder} is gone. Open the agent again.`);
    if (codeOf(error) !== 'ENOENT') {
      return new RequestRefused(
        () => t`could not start (${String(codeOf(error))}). Check that mcp.command is a program that you may run.`,
      );
    }
    const next = (): string =>
      /\s/.test(command)
        ? t`Put only the program in mcp.command, and its arguments in mcp.args.`
        : t`Install it, or give its full path in mcp.command.`;
    return new RequestRefused(() => t`could not start: the command was not found. ${next()}`);
  }
}

/** A print without a line break ends up in front of the next message. */
function parseLine(line: string): { stray: string; messages: JSONRPCMessage[] } {
  const starts = line.includes('"jsonrpc"') ? [0, line.search(/\{\s*"(jsonrpc|id|result|error|method)"/)] : [];
  for (const start of new Set(starts)) {
    const messages = start < 0 ? [] : readMessages(line.slice(start));
    if (messages.length > 0) return { stray: line.slice(0, start), messages };
  }
  return { stray: line, messages: [] };
}
