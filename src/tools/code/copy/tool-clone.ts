import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { englishOf, UserError } from '../../../base/errors';
import { temporaryFolder } from '../../../base/files/temporary-folder';
import type { Json } from '../../../base/json';
import { Secrets } from '../../../base/secrets';
import type { DataState } from '../../../core/log/data-state';
import type { ServerSource } from '../../../core/ports/database-source';
import type { Checkout } from '../../../core/ports/engine';
import type { CodeOutcome, CodeScope, FoundTool, ToolSource } from '../../../core/ports/tool-host';
import { type CodeCopy, type CopyParts, type Host, setClock, withOwnWrites } from './code-copy';
import { type HookFiles, installHooks } from './hook-files';
import { SilentServer } from './silent-server';

const rolledBack = 'Spotter rolled back a transaction that the tool left open. Commit it to keep its writes.';

/** The clone of a server's database that one source's code connects to. Its process, and so its pool, outlives a rewind. */
export class ToolClone implements CodeCopy {
  source: ToolSource;
  private readonly checkout: Checkout;
  private readonly folder = temporaryFolder('copy').path;
  private readonly hooks: HookFiles;
  /** The code has this address until it has a clone, so that listing its tools copies nothing. */
  private silent: SilentServer | undefined;
  private secrets = new Secrets();
  /** Whether the clone has been restored, and the process has been the same since. */
  private isInUse = false;

  constructor(
    source: ToolSource,
    private readonly server: ServerSource,
    private readonly host: Host<ToolSource>,
    private readonly parts: CopyParts,
  ) {
    this.source = source;
    this.checkout = parts.database.checkout('', { engine: server.engine });
    this.hooks = installHooks(parts.root, this.folder);
  }

  async list(startingData: () => Promise<DataState>): Promise<FoundTool[]> {
    const tools = this.checkout.address ? undefined : await this.listWithoutData();
    if (tools) return tools;
    if (!this.checkout.address) await this.moveTo(await startingData());
    return this.host.list(this.source).then(
      (found) => this.secrets.hideCredentialsIn(found as unknown as Json) as unknown as FoundTool[],
      (error: unknown) => {
        throw error instanceof UserError ? new UserError(this.secrets.hide(error.message)) : error;
      },
    );
  }

  async call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    await this.moveTo(scope.data);
    if (scope.data.now) await setClock(this.path, scope.data.now);
    const called = this.withoutSecrets(await this.host.call(this.source, name, input, scope));
    const isOpen = await this.checkout.hasOpenTransaction([]);
    if (isOpen || (called.kind !== 'done' && (await this.checkout.isRunningSql?.()))) await this.endProcess();
    if (called.kind !== 'done') return called;
    const outcome = isOpen ? { ...called, log: [called.log, rolledBack].filter(Boolean).join('\n') } : called;
    return this.checkout.changes(scope.data, scope.signal).then(
      // What it asked through its own connection is not known.
      (changes) => (changes ? withOwnWrites(outcome, changes, undefined) : outcome),
      (error: unknown): CodeOutcome =>
        scope.signal.aborted ? { kind: 'cancelled' } : { kind: 'error', message: englishOf(error), log: outcome.log },
    );
  }

  async release(): Promise<void> {
    this.silent?.close();
    await this.checkout.release();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** What the hooks' files are named after. */
  private get path(): string {
    return join(this.folder, 'clone');
  }

  /** Undefined if the code connects while it starts. */
  private async listWithoutData(): Promise<FoundTool[] | undefined> {
    if (!this.silent) {
      this.silent = await SilentServer.open();
      await this.leadTo(this.silent.url);
    }
    const { reached } = this.silent;
    try {
      const tools = await this.host.list(this.source, reached);
      return reached.aborted ? undefined : tools;
    } catch (error) {
      if (reached.aborted) return undefined;
      throw error;
    }
  }

  private async moveTo(state: DataState): Promise<void> {
    const keepConnections = (): Promise<boolean> =>
      this.checkout.restoreInPlace(state, '').then(
        () => true,
        () => false,
      );
    if (this.isInUse && (await keepConnections())) return;
    await this.endProcess();
    await this.checkout.restore(state);
    await this.leadTo(this.checkout.address);
    this.silent?.close();
    this.isInUse = true;
  }

  private async endProcess(): Promise<void> {
    this.isInUse = false;
    if (this.source.copy) await this.host.releaseCopy(this.source);
  }

  private async leadTo(url: string): Promise<void> {
    const redirection = await this.parts.database.redirection(this.server, url, this.source.folder);
    this.source = { ...this.source, copy: { path: this.path, redirection, ...this.hooks } };
    this.secrets = new Secrets().notePasswords(redirection.secrets);
  }

  private withoutSecrets(outcome: CodeOutcome): CodeOutcome {
    const { changes, trace, images, ...shown } = {
      changes: undefined,
      trace: undefined,
      images: undefined,
      ...outcome,
    };
    return { ...outcome, ...(this.secrets.hideCredentialsIn(shown as Json) as object) };
  }
}
