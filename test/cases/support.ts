import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { openWorkshop } from '../../src/compose';
import type { OpenAgent } from '../../src/conversation/open-agent';
import { loadCases } from '../../src/features/cases/file/cases-file';
import { type RunPlan, runCases } from '../../src/features/cases/run/runner';
import { draftCase } from '../../src/features/cases/save/draft';
import { replaySavedCase, saveCase } from '../../src/features/cases/save/save';
import { productRoot } from '../support/files';

export function useWorkshop() {
  const workshop = openWorkshop({ kind: 'cli', root: productRoot });
  onTestFinished(() => workshop.dispose());
  const { signal } = new AbortController();
  return {
    workshop,
    async runFile(file: string, plan: Partial<RunPlan> = {}) {
      const { cases, problems } = await loadCases(file, workshop.schemas);
      if (problems.length > 0) throw new Error(problems[0].message);
      return runCases(workshop, cases, { mode: 'replay', models: () => [undefined], signal, ...plan });
    },
    draftOf: (agent: OpenAgent, branch: string, key?: string) => draftCase(workshop, agent, { branch, key }, signal),
    async saveAndTry(agent: OpenAgent, branch: string, key?: string) {
      const draft = await draftCase(workshop, agent, { branch, key }, signal);
      const saved = await saveCase(workshop, draft, draft.entry.name);
      return { ...draft, result: await replaySavedCase(workshop, saved, signal) };
    },
  };
}

export function writeCases(folder: string, cases: object[], agent = 'gimnasio.agent.yaml') {
  const file = join(folder, 'own.cases.yaml');
  writeFileSync(file, stringify({ spotter: 1, agent, cases }));
  return file;
}

export const verdicts = (results) => results.map(({ status, failure }) => failure?.stage ?? status);
