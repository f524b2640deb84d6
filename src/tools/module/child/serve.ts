import { readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { inEnglish, useLanguage } from '../../../base/l10n';
import { messageLine, readMessages } from '../../../base/processes/message-lines';
import type { CallReply, LoadReply } from '../../code/loaded-code';
import { type CallRequest, channelDescriptor, type ModuleResult, type ToChild } from '../protocol';
import { explainLoadFailure, reasonOf, traceOf } from './failures';
import { type ExportedTool, findTools } from './find-tools';
import { Loader } from './loader';
import { RemoteDb } from './remote-db';
import { resultOf } from './values';

/** Answers the host until it hangs up. */
export function serve(hooksFile: string): void {
  // Otherwise a flood from a busy loop piles up in memory, and the last words before a crash are lost.
  for (const stream of [process.stdout, process.stderr]) {
    (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
  }
  process.on('uncaughtException', (error) => {
    console.error(traceOf(error));
    process.exit(1);
  });
  const channel = new Socket({ fd: channelDescriptor }).on('close', () => process.exit());
  const server = new ModuleServer(new Loader(hooksFile), (message) => channel.write(messageLine(message)));
  readMessages(channel, { onMessage: (message) => void server.receive(message as ToChild) });
}

class ModuleServer {
  private tools = new Map<string, ExportedTool>();
  private current: { remote: RemoteDb; stop: AbortController } | undefined;

  constructor(
    private readonly loader: Loader,
    private readonly send: (message: object) => void,
  ) {}

  async receive(message: ToChild): Promise<void> {
    if ('language' in message) useLanguage(message.language.tag, message.language.bundle);
    if ('load' in message) this.send({ reply: await this.load(message.load) });
    else if ('call' in message) this.send({ reply: await this.call(message) });
    else if ('answer' in message) this.current?.remote.receive(message.answer);
    else {
      this.current?.remote.abandon();
      const name = message.stop === 'timeout' ? 'TimeoutError' : 'AbortError';
      this.current?.stop.abort(new DOMException('The call was stopped.', name));
    }
  }

  private async load(file: string): Promise<LoadReply> {
    try {
      const exported = await this.loader.exportsOf(file).catch((error: unknown) => {
        if (error instanceof SyntaxError) this.loader.locateSyntaxError();
        throw error;
      });
      this.tools = findTools(exported, file, readFileSync(file, 'utf8'));
      return { tools: Array.from(this.tools.values(), ({ found }) => found), files: this.loader.files };
    } catch (error) {
      const { files } = this.loader;
      const explain = (): string => explainLoadFailure(error, file, Object.keys(files));
      return { error: explain(), english: inEnglish(explain), files };
    }
  }

  private async call({ call: name, input, context }: CallRequest): Promise<CallReply<ModuleResult>> {
    const remote = new RemoteDb(this.send);
    const stop = new AbortController();
    this.current = { remote, stop };
    try {
      const value: unknown = await this.tools
        .get(name)
        ?.tool.run(input, { db: remote.db, context, signal: stop.signal });
      await remote.close();
      return { result: resultOf(value), files: this.loader.files };
    } catch (error) {
      remote.abandon();
      console.error(traceOf(error));
      return { error: reasonOf(error), files: this.loader.files };
    } finally {
      this.current = undefined;
    }
  }
}
