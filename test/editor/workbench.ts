import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Frame, Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import type { PageName } from '../../src/hosts/webview/protocol';
import type { CodeServer } from './code-server';
import { patienceAt, patienceMs, throttle } from './pace.mts';

const screenshots = join('.cache', 'screenshots');

/** A window of the editor, driven as a person would. */
export class Workbench {
  constructor(readonly page: Page) {}

  static async open(server: CodeServer, folder: string, settings?: object) {
    mkdirSync(folder, { recursive: true });
    const editor = new Workbench(await server.newPage(settings));
    await editor.page.goto(`http://${server.address}/?folder=${encodeURIComponent(folder)}`);
    await editor.loaded();
    if (throttle > 1) await editor.slowDown(throttle);
    return editor;
  }

  /** Leaving the page ends its extension host, which would otherwise wait for hours for it to come back. */
  async close() {
    this.page.on('dialog', (dialog) => void dialog.accept());
    await this.page.goto('about:blank');
    await this.page.close();
  }

  /** Makes the browser's CPU so many times slower, which is where races show. */
  async slowDown(rate: number) {
    const session = await this.page.context().newCDPSession(this.page);
    await session.send('Emulation.setCPUThrottlingRate', { rate });
    this.page.setDefaultTimeout(patienceAt(rate));
  }

  /** VS Code sets some of its own context keys, such as that of trust, only when it is first idle. */
  private async loaded() {
    const timeout = 3 * patienceMs;
    await this.page.locator('.activitybar .action-label[aria-label^="Spotter"]').waitFor({ timeout });
    const hasStarted = () => performance.getEntriesByName('code/didCreateWorkbenchContributions/3').length > 0;
    await this.page.waitForFunction(hasStarted, undefined, { timeout, polling: 100 });
  }

  get sidebar() {
    return this.page.locator('.sidebar [id="workbench.view.extension.spotter"]');
  }

  async showSidebar() {
    if (await this.sidebar.isVisible()) return;
    await this.page
      .locator('.activitybar')
      .getByRole('tab', { name: /^Spotter/ })
      .click();
  }

  /** The sidebar with its Tools view, which shows once Spotter has found the agent and offers its commands. */
  async ready() {
    await this.showSidebar();
    await this.sidebar.locator('.pane').nth(1).waitFor();
  }

  /** Opens the sidebar and the chat, as they are when the work begins. */
  async openChat() {
    await this.ready();
    await this.command('Spotter: Open Chat');
    return this.frame('chat');
  }

  /** The palette lists what is available as it opens, so a test first waits for the state that the command needs. */
  async command(title: string) {
    await this.page.locator('.command-center-center').click();
    await this.input.fill(`>${title}`);
    await this.pickRow(title).click();
  }

  get input() {
    return this.page.locator('.quick-input-widget input[type=text]');
  }

  pickRow(text: string) {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: text }).first();
  }

  dialogButton(name: string | RegExp) {
    return this.page.locator('.monaco-dialog-box').getByRole('button', { name });
  }

  /** The document of one of Spotter's pages. It is a new one each time the page has been hidden. */
  async frame(name: PageName) {
    let found: Frame | undefined;
    await expect
      .poll(async () => {
        for (const frame of this.page.frames()) {
          const main = frame.locator(`body[data-page=${name}] main`);
          if (await main.isVisible().catch(() => false)) found = frame;
        }
        return found !== undefined;
      })
      .toBe(true);
    return found as Frame;
  }

  async ask(question: string) {
    const box = (await this.frame('chat')).getByRole('textbox', { name: 'Question' });
    await box.fill(question);
    await box.press('Enter');
  }

  pane(title: string) {
    return this.page.locator('.sidebar .pane', { has: this.page.locator('.pane-header', { hasText: title }) });
  }

  row(name: string | RegExp, pane = 'Messages') {
    return this.pane(pane).getByRole('treeitem', { name });
  }

  selectedRow() {
    return this.pane('Messages').getByRole('treeitem', { selected: true });
  }

  /** The visible rows of a tree, in order. */
  rows(pane = 'Messages') {
    return this.pane(pane)
      .getByRole('treeitem')
      .evaluateAll((rows) =>
        rows
          .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
          .map((row) => row.getAttribute('aria-label')),
      );
  }

  /** What a row's text reads at the sidebar's width: each character that is wholly in sight. */
  legible(row: Locator) {
    return row.locator('.monaco-icon-label-container').evaluate((label) => {
      const { right } = label.getBoundingClientRect();
      const walker = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      const range = document.createRange();
      const parts = [];
      for (let node = walker.nextNode(); node; node = walker.nextNode()) {
        const letters = node.textContent.split('').filter((_, at) => {
          range.setStart(node, at);
          range.setEnd(node, at + 1);
          return range.getBoundingClientRect().right <= right + 0.5;
        });
        parts.push(letters.join(''));
      }
      return parts.join(' ').trim();
    });
  }

  async rowAction(row: Locator, name: string) {
    await row.hover();
    await row.getByRole('button', { name }).click();
  }

  async rowMenu(row: Locator, name: string) {
    await row.click({ button: 'right' });
    // A menu ignores the mouse for its first moments, so that the click which opened it chooses nothing.
    await this.page.getByRole('menuitem', { name }).click({ delay: 300 });
  }

  async titleAction(name: string | RegExp, pane = 'Messages') {
    await this.pane(pane).locator('.pane-header').hover();
    await this.pane(pane).locator('.pane-header').getByRole('button', { name }).click();
  }

  editor(uriPart: string) {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri*="${uriPart}"]`).first();
  }

  /** The lines that an editor has on the screen. */
  async editorText(uriPart: string) {
    const lines = await this.editor(uriPart)
      .locator('.view-lines > .view-line')
      .evaluateAll((all) => all.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent));
    return lines.join('\n').replaceAll('\u00a0', ' ');
  }

  /** Selects a text in the agent file, wherever it is. */
  async selectInAgentFile(text: string) {
    await this.command('Spotter: Open Agent File');
    await this.editor('.agent.').locator('.view-lines').first().waitFor();
    await expect.poll(() => this.editor('.agent.').getAttribute('class')).toContain('focused');
    await this.page.keyboard.press('Control+Home');
    await this.page.keyboard.press('Control+f');
    await this.editor('.agent.').getByRole('textbox', { name: 'Find', exact: true }).fill(text);
    await this.editor('.agent.').locator('.matchesCount', { hasText: /^1 of/ }).waitFor();
    await this.page.keyboard.press('Escape');
  }

  async setTheme(name: string) {
    await this.command('Preferences: Color Theme');
    await this.page.getByPlaceholder(/^Select Color Theme/).fill(name);
    await this.pickRow(name).click();
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.loaded();
  }

  screenshot(name: string) {
    return this.page.screenshot({ path: join(screenshots, `${name}.png`) });
  }
}

/** What axe finds serious or critical in a page. */
export async function accessibilityFindings(frame: Frame) {
  await frame.evaluate(createRequire(import.meta.url)('axe-core').source);
  const { violations } = await frame.evaluate<{
    violations: { id: string; impact: string; nodes: { html: string }[] }[];
  }>('axe.run()');
  return violations
    .filter(({ impact }) => ['serious', 'critical'].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
}
