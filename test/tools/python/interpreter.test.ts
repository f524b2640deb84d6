import { spawnSync } from 'node:child_process';
import { join, relative } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { PythonHost } from '../../../src/tools/python/host';
import { findInterpreter, interpreterIn } from '../../../src/tools/python/interpreter';
import { database, userError } from '../../database/support';
import { productRoot, scratchFolder } from '../../support/files';
import { writeFiles } from '../processes/support';

beforeEach(() => void vi.stubEnv('SPOTTER_PYTHON', '').stubEnv('VIRTUAL_ENV', ''));
afterEach(() => void vi.unstubAllEnvs());

function listWith(interpreter: string) {
  const folder = scratchFolder();
  writeFiles(folder, { 'tools.py': 'from strands import tool' });
  const host = new PythonHost({ resources: join(productRoot, 'resources'), database, interpreter: () => interpreter });
  onTestFinished(() => host.dispose());
  return host.list({ kind: 'python', file: join(folder, 'tools.py'), folder });
}

test('each way to name an interpreter beats the one before', () => {
  const root = scratchFolder();
  const folder = join(root, 'agents');
  const make = (environment: string) => {
    const python = interpreterIn(join(root, environment));
    writeFiles(root, { [relative(root, python)]: '' });
    return python;
  };
  expect(findInterpreter(folder)).toMatch(/^python3?$/);
  vi.stubEnv('VIRTUAL_ENV', join(root, 'active'));
  for (const environment of ['active', 'venv', '.venv', 'agents/venv']) {
    const python = make(environment);
    expect(findInterpreter(folder)).toBe(python);
  }
  expect(findInterpreter(folder, 'chosen')).toBe('chosen');
  vi.stubEnv('SPOTTER_PYTHON', 'tools/python');
  expect(findInterpreter(folder, 'chosen')).toBe(join(process.cwd(), 'tools', 'python'));
});

test('a missing interpreter is named, with the remedy', async () => {
  await expect(listWith('spotter-no-python')).rejects.toEqual(userError(/"spotter-no-python".*SPOTTER_PYTHON/));
});

test('an interpreter without Strands is named, with the command that installs it', async ({ skip }) => {
  const environment = scratchFolder();
  const { status } = spawnSync(findInterpreter(environment), ['-m', 'venv', '--without-pip', environment]);
  skip(status !== 0, 'there is no Python that can make a virtual environment');
  await expect(listWith(interpreterIn(environment))).rejects.toEqual(
    userError(/spotter año .* -m pip install strands-agents/),
  );
});
