import { createHash } from 'node:crypto';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { LlamaContextSequence } from 'node-llama-cpp';

/** What a model has read, kept in a file, so that the next process reads only what is new. Losing it costs only time. */
export class SavedReading {
  private readonly file: string;
  private readonly aside: string;

  /** `model` tells this model from any other, whose state llama.cpp could not survive. */
  constructor(
    private readonly folder: string,
    model: string,
    private readonly sequence: LlamaContextSequence,
  ) {
    this.file = join(folder, `${createHash('sha256').update(model).digest('hex').slice(0, 16)}.bin`);
    this.aside = `${this.file}.${process.pid}`;
  }

  /** A damaged file makes llama.cpp end the process, so it is put aside until it has loaded, and cannot do so twice. */
  async restore(): Promise<void> {
    try {
      await rename(this.file, this.aside);
      await this.sequence.loadStateFromFile(this.aside, { acceptRisk: true });
      await rename(this.aside, this.file);
    } catch {
      await this.sequence.clearHistory();
    }
  }

  /** Only the last one is kept. */
  async save(): Promise<void> {
    try {
      await rm(this.folder, { recursive: true, force: true });
      await mkdir(this.folder);
      await this.sequence.saveStateToFile(this.aside);
      await rename(this.aside, this.file);
    } catch {
      await rm(this.aside, { force: true });
    }
  }
}
