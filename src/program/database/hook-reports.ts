import { closeSync, openSync, readSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { retryWhileBusy } from '../../base/files/busy-files';
import { parseJson } from '../../base/json';
import { type Answer, answerFileIn, type Report, reportFileIn } from '../../tools/code/copy/hook-messages';

const pollMs = 10;

/** The host's end of the files through which a program's hooks report. A hook must block, and so cannot use a socket. */
export class HookReports {
  private file: number | undefined;
  private readonly timer = setInterval(() => this.read(), pollMs).unref();
  private readonly buffer = Buffer.alloc(2 ** 14);
  private readonly decoder = new StringDecoder();
  private unfinished = '';

  constructor(
    private readonly folder: string,
    private readonly onReport: (report: Report) => void,
  ) {
    this.file = openSync(reportFileIn(folder), 'w+');
  }

  /** Delivers all that has been reported by now. */
  read(): void {
    while (this.file !== undefined) {
      const length = readSync(this.file, this.buffer);
      if (length === 0) return;
      const lines = (this.unfinished + this.decoder.write(this.buffer.subarray(0, length))).split('\n');
      this.unfinished = lines.pop() ?? '';
      for (const report of lines.map((line) => parseJson(line))) if (report) this.onReport(report as Report);
    }
  }

  /** Written by a rename, since the hook can read the file at any moment. */
  async answer(id: string, answer: Answer): Promise<void> {
    const file = answerFileIn(this.folder, id);
    await writeFile(`${file}.tmp`, JSON.stringify(answer));
    await retryWhileBusy(() => rename(`${file}.tmp`, file));
  }

  close(): void {
    this.read();
    clearInterval(this.timer);
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
