// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are an agent file's placeholders.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { interpreterIn } from '../../src/tools/python/interpreter';
import { openWith, outcomes, resultTexts } from '../support/agent';

/** All are installed by scripts/test-programs.ts. */
const python = interpreterIn(resolve('.cache/programs/python'));
const fromNpm = (name: string) =>
  resolve('.cache/programs/node/node_modules/@modelcontextprotocol', name, 'dist/index.js');

test('published MCP servers load whole, as their entries for editors have them, and a tool of each is called', async () => {
  const command = process.execPath;
  const entries = [
    { type: 'stdio', command, args: [fromNpm('server-filesystem'), '${workspaceFolder}'] },
    { command, args: [fromNpm('server-memory')], env: { MEMORY_FILE_PATH: '${workspaceFolder}${/}graph.jsonl' } },
    { command: python, args: ['-m', 'mcp_server_git'], cwd: '${workspaceFolder}', disabled: false, autoApprove: [] },
  ];
  const { folder, server, ask, controller } = await openWith({
    tools: entries.map((mcp) => ({ mcp, approval: 'never' })),
  });
  execFileSync('git', ['init', '--quiet'], { cwd: folder });
  writeFileSync(join(folder, 'nota.txt'), 'hola');
  writeFileSync(join(folder, 'graph.jsonl'), '{"type":"entity","name":"Ana","entityType":"socia","observations":[]}');
  const calls = [
    { name: 'read_text_file', input: { path: 'nota.txt' } },
    { name: 'search_nodes', input: { query: 'socia' } },
    { name: 'git_status', input: { repo_path: '.' } },
  ];
  server.reply({ calls }, { text: 'Done.' });
  const report = await ask('Look around');
  expect(outcomes(report)).toEqual(['ok', 'ok', 'ok']);
  expect(resultTexts(report)).toEqual(['hola', expect.stringContaining('Ana'), expect.stringContaining('nota.txt')]);
  const { origins } = await controller.agent();
  const counts = entries.map((_, index) => [...origins.values()].filter(({ entry }) => entry === index).length);
  expect(counts).toEqual([14, 9, 12]);
});
