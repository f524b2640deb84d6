import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openCaseEnvironment } from '../../src/compose';
import type { OpenAgent } from '../../src/conversation/open-agent';
import { loadCases } from '../../src/features/cases/file/cases-file';
import { type RunPlan, runCases } from '../../src/features/cases/run/runner';
import { draftCase } from '../../src/features/cases/save/draft';
import { replaySavedCase, saveCase } from '../../src/features/cases/save/save';
import { productRoot } from '../support/files';

export function useCaseEnvironment() {
  const environment = openCaseEnvironment({ kind: 'cli', root: productRoot });
  onTestFinished(() => environment.dispose());
  const { signal } = new AbortController();
  return {
    environment,
    async runFile(file: string, plan: Partial<RunPlan> = {}) {
      const { cases, problems } = await loadCases(file, environment.schemas);
      if (problems.length > 0) throw new Error(problems[0].message);
      return runCases(environment, cases, { mode: 'replay', models: () => [undefined], signal, ...plan });
    },
    draftOf: (agent: OpenAgent, branch: string, key?: string) => draftCase(environment, agent, { branch, key }, signal),
    async saveAndTry(agent: OpenAgent, branch: string, key?: string) {
      const draft = await draftCase(environment, agent, { branch, key }, signal);
      const saved = await saveCase(environment, draft, draft.entry.name);
      return { ...draft, result: await replaySavedCase(environment, saved, signal) };
    },
  };
}

export function writeCases(folder: string, cases: object[], agent = 'gimnasio.agent.yaml') {
  const file = join(folder, 'own.cases.yaml');
  writeFileSync(file, stringify({ spotter: 1, agent, cases }));
  return file;
}

export const verdicts = (results) => results.map(({ status, failure }) => failure?.stage ?? status);
