/** The installed VSIX in real VS Code: activation, long conversations, and the longest block of either thread. */
import { cpSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Page } from 'playwright-core';
import { freePort } from '../../scripts/start/editors';
import { noCodeServer, startCodeServer } from '../../test/editor/code-server';
import { startBedrockServer } from '../../test/support/bedrock-server';
import { atMost, type Figure, median, profileFolder } from '../figures';
import { type Conversation, conversationIn } from './long-conversation';
import { writeLongHistory } from './long-history';

type Probe = <Answer>(...question: string[]) => Promise<Answer>;

const rounds = 3;
const settleMs = 1500;
const streamingLimitMs = 100;

interface Block {
  ms: number;
  cpuMs: number;
}

function blockFigure(what: string, { ms, cpuMs }: Block, limit?: number): Figure {
  const detail = `${Math.round(cpuMs)} ms by the thread's CPU time`;
  return limit ? atMost(what, ms, limit, ' ms', detail) : { what, measured: `${Math.round(ms)} ms (${detail})` };
}

async function until<T>(look: () => Promise<T | undefined>): Promise<T> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(10)) {
    const found = await look().catch(() => undefined);
    if (found !== undefined) return found;
  }
  throw new Error('The editor did not get there in two minutes.');
}

function chatShowing(page: Page, selector: string): Promise<Frame> {
  return until(async () => {
    const frames = page.frames().filter((frame) => frame.parentFrame()?.parentFrame());
    for (const frame of frames)
      if (await frame.evaluate((wanted) => Boolean(document.querySelector(wanted)), selector)) return frame;
    return undefined;
  });
}

/** Each time from a copy that this window has never read. */
async function timeOpening(
  page: Page,
  probe: Probe,
  { file, branch, last }: Conversation,
  other: Conversation,
): Promise<number> {
  const samples: number[] = [];
  while (samples.length < rounds) {
    await probe('open', other.file, other.branch);
    await chatShowing(page, `[data-key="${other.last}"]`);
    const copy = `${dirname(file)}-${samples.length}`;
    cpSync(dirname(file), copy, { recursive: true });
    await sleep(settleMs);
    const began = performance.now();
    await probe('open', join(copy, basename(file)), branch);
    await chatShowing(page, `[data-key="${last}"]`);
    samples.push(performance.now() - began);
    await sleep(settleMs);
  }
  return median(samples);
}

/** The longest gap between two timers of the chat's page, while the task runs. */
async function pageBlockDuring(chat: Frame, task: () => Promise<unknown>): Promise<number> {
  await chat.evaluate(`{
    let last = performance.now();
    window.longestGap = 0;
    setInterval(() => { window.longestGap = Math.max(window.longestGap, performance.now() - last); last = performance.now(); }, 4);
  }`);
  await task();
  await sleep(settleMs);
  return chat.evaluate<number>('window.longestGap');
}

export async function measureEditor(): Promise<Figure[]> {
  if (noCodeServer) throw new Error(`The editor part ${noCodeServer}.`);
  const [model, port] = await Promise.all([startBedrockServer(), freePort()]);
  const env = { ...model.env, SPOTTER_PROBE_PORT: String(port) };
  const server = await startCodeServer({ env, companion: join('bench', 'editor', 'probe') });
  const probe: Probe = async (...question) => {
    const response = await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify(question) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  try {
    const make = (steps: number): Promise<Conversation> => conversationIn(join(server.home, `steps-${steps}`), steps);
    const [tiny, short, long] = [await make(3), await make(500), await make(5000)];
    const workspace = join(server.home, 'workspace');
    mkdirSync(workspace);
    const page = await server.newPage();
    await page.goto(`http://${server.address}/?folder=${encodeURIComponent(workspace)}`);
    await until(() => probe('longestBlock'));
    await sleep(4 * settleMs);

    if (profileFolder) await probe('startProfile');
    await probe('longestBlock');
    const activation = await probe<{ ms: number; loaded: string[] }>('activate');
    const heavy = activation.loaded.map((file) => basename(file)).filter((name) => !/^extension\b/.test(name));
    await probe('command', 'spotter.messages.focus');
    await sleep(settleMs);
    const activationBlock = await probe<Block>('longestBlock');
    const ask = async (): Promise<void> => {
      const call = { name: 'consultar_rutina', input: { rutina_id: 'R002' } };
      model.reply({ calls: [call] }, { text: 'Dura 8 semanas. '.repeat(100), gapMs: 10 });
      await probe('command', 'spotter.ask', '¿Y la R002?');
      if (model.pending > 0 || model.refusals.length > 0) throw new Error(`The turn did not finish. ${model.refusals}`);
    };
    await probe('open', tiny.file, tiny.branch);
    await chatShowing(page, `[data-key="${tiny.last}"]`);
    await ask();
    const firstBlock = await probe<Block>('longestBlock');

    const shortMs = await timeOpening(page, probe, short, tiny);
    const longMs = await timeOpening(page, probe, long, tiny);
    const openingBlock = await probe<Block>('longestBlock');
    const pageBlock = await pageBlockDuring(await chatShowing(page, `[data-key="${long.last}"]`), ask);
    const streamingBlock = await probe<Block>('longestBlock');

    const history = join(server.home, 'history.json');
    writeLongHistory(history);
    const importing = probe('command', 'spotter.importConversation', history);
    await page.locator('.quick-input-list .monaco-list-row').first().click();
    if (!(await importing)) throw new Error('Nothing was imported.');
    await sleep(settleMs);
    const importBlock = await probe<Block>('longestBlock');
    if (profileFolder) await probe('saveProfile', resolve(profileFolder, 'host.cpuprofile'));
    return [
      atMost('Activation', activation.ms, 200, ' ms'),
      { what: 'SDKs loaded by then', measured: heavy.join(', ') || 'none', target: 'none', met: heavy.length === 0 },
      atMost(
        'Opening 5,000 steps, over 500',
        longMs / shortMs,
        12,
        'x',
        `${Math.round(longMs)} ms, ${Math.round(shortMs)} ms`,
      ),
      atMost(
        'Their log, over that of 500',
        long.logBytes / short.logBytes,
        12,
        'x',
        `${(long.logBytes / 1e6).toFixed(1)} MB`,
      ),
      blockFigure("Longest block of the host's thread, in activation", activationBlock),
      blockFigure('The same, in the first chat and question', firstBlock),
      blockFigure('The same, opening 5,000 steps', openingBlock),
      blockFigure('The same, in a turn that streams after 5,000 steps', streamingBlock, streamingLimitMs),
      { what: "Longest block of the chat's page in that turn", measured: `${Math.round(pageBlock)} ms` },
      blockFigure("Longest block of the host's thread, importing 2,000 messages in 9 MB", importBlock),
    ];
  } finally {
    await server.close();
    await model.close();
  }
}
