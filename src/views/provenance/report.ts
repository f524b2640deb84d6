import type { Outcome } from '../../core/log/calls';
import type { Turn } from '../../core/log/turns';
import type { CallStatus, TurnFacts } from './facts';
import type { Mention } from './mentions';
import { provenanceOf } from './provenance';

/** One answer, in the JSON of `run`, `rerun` and `show`. Keys may be added, and none may change. */
export interface ReportedProvenance extends Pick<TurnFacts, 'rows' | 'schemaChanges'> {
  step: string;
  calls: { step: string | null; tool: string; outcome: Outcome; fate: CallStatus }[];
  mentions: (Omit<Mention, 'source'> & {
    source: { step: string; tool: string; row: number | null; column: string | null } | null;
  })[];
}

export function reportedProvenance(turns: Turn[]): ReportedProvenance[] {
  return [...provenanceOf(turns)].flatMap(([step, { facts, mentions }]) =>
    facts
      ? {
          step,
          ...facts,
          calls: facts.calls.map(({ key: _key, ...call }) => call),
          mentions: mentions.map(({ source, ...mention }) => ({
            ...mention,
            source: source
              ? {
                  step: source.step,
                  tool: source.tool,
                  row: source.cell ? source.cell.row + 1 : null,
                  column: source.cell?.name ?? null,
                }
              : null,
          })),
        }
      : [],
  );
}
