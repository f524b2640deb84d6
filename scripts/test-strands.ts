/** Installs what exported projects need, at the versions that they name: npm packages, and more for test-python's environment. */
import { join, resolve } from 'node:path';
import { pythonPackages, strandsPython } from '../src/features/export/project/files/python';
import { npmPackages } from '../src/features/export/project/files/typescript';
import { installAll, npmInstall, pipInstall, run } from './test-packages';

async function installPython(): Promise<void> {
  await run(process.execPath, ['--import', 'tsx', join('scripts', 'test-python.ts')]);
  const checkers = ['types-jsonschema==4.26.0.20261006', 'opentelemetry-proto==1.46.2'];
  const packages = [strandsPython.replace('==', '[openai]=='), ...Object.values(pythonPackages), ...checkers];
  await pipInstall(resolve('.cache', 'python'), packages, ['--no-compile']);
}

const dependencies = Object.assign({}, ...Object.values(npmPackages));
installAll(installPython(), npmInstall(resolve('.cache', 'strands'), { dependencies }));
