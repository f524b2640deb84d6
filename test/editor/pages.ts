import type { Frame } from 'playwright-core';
import { expect } from 'vitest';
import type { PageName } from '../../src/hosts/webview/protocol';
import type { Workbench } from './workbench';

export const tab = (editor: Workbench, title: string | RegExp) =>
  editor.page.locator('.editor-group-container .tab', { hasText: title });

/** The titles of the tabs, group by group. */
export const columnsOf = (editor: Workbench) =>
  editor.page
    .locator('.editor-group-container')
    .evaluateAll((groups) =>
      groups.map((group) => [...group.querySelectorAll('.tab .label-name')].map((label) => label.textContent)),
    );

/** Of several pages of one kind, the one with this text in its header. */
export async function pageWith(editor: Workbench, name: PageName, text: string) {
  let found: Frame | undefined;
  await expect
    .poll(async () => {
      for (const frame of editor.page.frames()) {
        const header = frame.locator(`body[data-page=${name}] main > header`, { hasText: text });
        if (await header.isVisible().catch(() => false)) found = frame;
      }
      return found !== undefined;
    })
    .toBe(true);
  return found as Frame;
}

/** Waits until the turn that gives this answer has ended. */
export async function answered(editor: Workbench, text: string) {
  const chat = await editor.frame('chat');
  await chat.locator('.reply', { hasText: text }).getByRole('button', { name: 'Retry' }).waitFor();
}
