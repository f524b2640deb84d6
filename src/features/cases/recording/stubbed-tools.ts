import { equalJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { failedCheck } from '../../../core/log/calls';
import { canRewind } from '../../../core/log/setup';
import type { Tools } from '../../../core/ports/tools';
import type { Case } from '../case';
import type { Verdict } from '../judge/verdict';
import { mayHaveWritten } from './broken-tools';
import { type RecordedCall, type Recording, recordedCalls } from './recording';

/** The tools that a run called and that were not run, because they act outside the database. */
export interface StubbedTools {
  /** By tool, the recorded calls whose results were used. */
  recorded: Map<string, RecordedCall[]>;
  /** The recording has no result for the call. */
  lacking: Set<string>;
}

/** Stubs the tools that act outside the database with their recorded results. The checks before a call still run. */
export function stubOutsideTools(tools: Tools, recording: Recording | undefined, stubbedTools: StubbedTools): Tools {
  const unused = new Set(recordedCalls(recording ?? { turns: [] }));
  return {
    inputProblem: (...given) => tools.inputProblem(...given),
    admit: (...given) => tools.admit(...given),
    async execute(tool, call, scope) {
      if (canRewind(tool)) return tools.execute(tool, call, scope);
      const recorded = [...unused].find(
        (each) => each.tool === tool.name && ranOutcomes.includes(each.outcome) && equalJson(each.input, call.input),
      );
      if (!recorded?.outcome) {
        stubbedTools.lacking.add(tool.name);
        return failedCheck('ran', 'failed', `${tool.name} was not run, because this is a test.`);
      }
      stubbedTools.recorded.set(tool.name, [...(stubbedTools.recorded.get(tool.name) ?? []), recorded]);
      unused.delete(recorded);
      const set = Object.entries(recorded.set ?? {}).filter(([name]) => Object.hasOwn(tool.sets ?? {}, name));
      return {
        outcome: recorded.outcome,
        text: recorded.result ?? '',
        ...(set.length > 0 && { set: Object.fromEntries(set.map(([name, value]) => [name, { value }])) }),
        checks: [],
        stoodIn: true,
      };
    },
  };
}

const ranOutcomes: unknown[] = ['ok', 'empty', 'failed', 'timeout', 'invalid_output'];

/** A stubbed tool writes no rows. If the real tool wrote some, the later data proves nothing, and the run is stale. */
export function adjustForStubs({ recorded, lacking }: StubbedTools, { checks }: Case, verdict: Verdict): Verdict {
  const isInDoubt =
    verdict.status !== 'passed' && ['authorization', 'execution', undefined].includes(verdict.failure?.stage);
  const checksChanges = checks.some(({ expect }) => expect.changes);
  const isMissed = (call: RecordedCall): boolean => (isInDoubt ? mayHaveWritten(call) : checksChanges && !!call.wrote);
  const tools = [
    ...lacking,
    ...[...recorded.values()]
      .flat()
      .filter(isMissed)
      .map(({ tool }) => tool),
  ];
  if (tools.length === 0 || verdict.error) return verdict;
  const error = t`Not run: the case needs ${[...new Set(tools)].join(', ')}, which can act outside the database. Allow that with --run-outside, or give "effects: database" to a tool that does not.`;
  return { status: 'stale', error, needsOutside: true, difference: lacking.size > 0 ? undefined : verdict.difference };
}

export function stubbedToolsNote({ recorded }: StubbedTools): string | undefined {
  return recorded.size > 0 ? t`not run, its recorded result stood in: ${[...recorded.keys()].join(', ')}` : undefined;
}
