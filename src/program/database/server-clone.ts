import type { Checkout, Engine } from '../../core/ports/engine';
import type { ProgramStart } from '../../core/ports/program';
import type { Redirection } from '../../core/ports/redirection';
import type { RecordedCopy } from './recorded-copy';

/** A program's clone of a database on a server. It is made before the program starts, which needs its address. */
export class ServerClone implements RecordedCopy {
  readonly isKnown = true;
  readonly filled: Checkout;

  constructor(
    private readonly server: NonNullable<ProgramStart['server']>,
    private readonly folder: string,
    private readonly engine: Engine,
  ) {
    this.filled = engine.checkout('', { engine: server.source.engine });
  }

  async redirection(): Promise<Redirection> {
    await this.fill();
    return this.engine.redirection(this.server.source, this.filled.address, this.folder);
  }

  async fill(): Promise<void> {
    if (!this.filled.address) await this.filled.restore(this.server.data);
  }

  release(): Promise<void> {
    return this.filled.release();
  }
}
