import { createHash } from 'node:crypto';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { LlamaContextSequence } from 'node-llama-cpp';

/** The evaluated prompt, in a file, so that the next process evaluates only what is new. Losing it costs only time. */
export class PromptCache {
  private readonly file: string;
  private readonly temporary: string;

  /** `model` identifies the model: loading another model's state crashes llama.cpp. */
  constructor(
    private readonly folder: string,
    model: string,
    private readonly sequence: LlamaContextSequence,
  ) {
    this.file = join(folder, `${createHash('sha256').update(model).digest('hex').slice(0, 16)}.bin`);
    this.temporary = `${this.file}.${process.pid}`;
  }

  /** A damaged file crashes llama.cpp. It is renamed while it loads, so that it cannot crash the next process too. */
  async restore(): Promise<void> {
    try {
      await rename(this.file, this.temporary);
      await this.sequence.loadStateFromFile(this.temporary, { acceptRisk: true });
      await rename(this.temporary, this.file);
    } catch {
      await this.sequence.clearHistory();
    }
  }

  /** Only the last one is kept. */
  async save(): Promise<void> {
    try {
      await rm(this.folder, { recursive: true, force: true });
      await mkdir(this.folder);
      await this.sequence.saveStateToFile(this.temporary);
      await rename(this.temporary, this.file);
    } catch {
      await rm(this.temporary, { force: true });
    }
  }
}
