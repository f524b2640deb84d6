import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Locator, Page } from 'playwright-core';

const folder = join('.cache', 'pictures');

/** Screenshots of the real editor, each shown for a set time. Only a caption and a ring are drawn over them. */
export class Film {
  private readonly frames: { file: string; seconds: number }[] = [];

  constructor(private readonly page: Page) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
  }

  async shoot(caption: string, seconds: number, ringed?: Locator) {
    await this.page.mouse.move(0, 0);
    // Scrolling and fading have no end that can be waited for.
    await this.page.waitForTimeout(700);
    const ring = await ringed?.boundingBox();
    const overlay = await this.page.evaluateHandle(
      ([text, box]) => {
        const bar = document.createElement('div');
        bar.textContent = text;
        bar.style.cssText = `position: fixed; inset: 0 0 auto; z-index: 9999; background: #0b5cad; color: white;
          font: 600 19px/36px sans-serif; text-align: center`;
        if (box) {
          bar.appendChild(document.createElement('div')).style.cssText = `position: fixed; border: 3px solid #ffb000;
            border-radius: 6px; left: ${box.x - 5}px; top: ${box.y - 5}px; width: ${box.width + 4}px; height: ${box.height + 4}px`;
        }
        return document.body.appendChild(bar);
      },
      [caption, ring] as const,
    );
    const file = `${this.frames.length}.png`;
    await this.page.screenshot({ path: join(folder, file) });
    await overlay.evaluate((bar) => bar.remove());
    this.frames.push({ file, seconds });
  }

  async saveGif(path: string) {
    const entries = this.frames.map(({ file, seconds }) => `file ${file}\nduration ${seconds}\n`);
    writeFileSync(join(folder, 'frames.txt'), entries.join(''));
    const palette = 'split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none:diff_mode=rectangle';
    const lastDelay = String((this.frames.at(-1)?.seconds ?? 0) * 100);
    const input = ['-y', '-v', 'error', '-f', 'concat', '-i', 'frames.txt'];
    const output = ['-vf', palette, '-fps_mode', 'vfr', '-final_delay', lastDelay, resolve(path)];
    await promisify(execFile)('ffmpeg', [...input, ...output], { cwd: folder });
  }
}
