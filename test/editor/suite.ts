import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { type BedrockServer, startBedrockServer } from '../support/bedrock-server';
import { type CodeServer, noCodeServer, startCodeServer } from './code-server';
import { Workbench } from './workbench';

interface Options {
  /** Fills the workspace before it opens. */
  prepare?(folder: string): unknown;
  /** Whether the editor has (dummy) AWS credentials. Its endpoint is the loopback stand-in either way. */
  account?: boolean;
  env?(): Record<string, string>;
  /** The user's settings. */
  settings?: object;
  target?: string;
  askForTrust?: boolean;
  /** The folder of another extension to install. */
  companion?: string;
  /** The display language, such as `es`. */
  language?: string;
}

/** One server for a whole file. Each test gets a window of its own on it, with a new folder and a new profile. */
export function useEditor({ prepare, account = true, env, settings, ...options }: Options = {}) {
  const suite = {} as { model: BedrockServer; server: CodeServer; editor: Workbench; folder: string };
  beforeEach(({ skip }) => skip(noCodeServer !== undefined, noCodeServer));
  if (noCodeServer) return suite;
  beforeAll(async () => {
    suite.model = await startBedrockServer();
    const { AWS_ACCESS_KEY_ID: _id, AWS_SECRET_ACCESS_KEY: _key, ...anonymous } = suite.model.env;
    suite.server = await startCodeServer({
      ...options,
      env: { ...(account ? suite.model.env : anonymous), ...env?.() },
    });
  });
  beforeEach(async () => {
    suite.model.reset();
    suite.folder = join(mkdtempSync(join(suite.server.home, 'work-')), 'mi gimnasio ñ');
    await prepare?.(suite.folder);
    suite.editor = await Workbench.open(suite.server, suite.folder, settings);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      await suite.editor.screenshot(`failed ${task.name.replace(/\W+/g, ' ').slice(0, 40)}`);
    await suite.editor.close();
    expect(suite.model.refusals).toEqual([]);
  });
  afterAll(async () => {
    await suite.server?.close();
    await suite.model?.close();
  });
  return suite;
}
