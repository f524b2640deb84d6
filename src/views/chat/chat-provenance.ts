import { counted, t } from '../../base/l10n';
import type { ToolStep } from '../../core/log/turns';
import { callState } from '../labels';
import type { Mention } from '../provenance/mentions';
import type { Provenance } from '../provenance/provenance';
import { factsText, originText, unsourcedValues } from '../provenance/provenance-text';
import type { Tone } from '../tone';

export interface MarkView extends Pick<Mention, 'start' | 'end' | 'origin' | 'source'> {
  title: string;
}

/** What is listed under an answer. */
export interface FactsView {
  summary: string;
  calls: { key: string; tool: string; state: { text: string; tone: Tone } }[];
  notFound?: { summary: string; list: string };
}

const maxMarks = 2000;
const maxListed = 30;

/** The user's own words need no mark. */
export function marksView({ mentions }: Provenance): MarkView[] {
  return mentions
    .filter(({ origin }) => origin !== 'user')
    .slice(0, maxMarks)
    .map((mention) => {
      const { start, end, origin, source } = mention;
      return { start, end, origin, source, title: originText(mention) };
    });
}

/** `calls` are those of the answer's turn. */
export function factsView({ facts, mentions }: Provenance, calls: ToolStep[]): FactsView | undefined {
  if (!facts) return undefined;
  const listedCalls = new Set(facts.calls.map(({ key }) => key));
  const values = unsourcedValues(mentions);
  const listed = values.slice(0, maxListed).join(' · ') + (values.length > maxListed ? ' …' : '');
  return {
    summary: factsText(facts),
    calls: calls
      .filter(({ key }) => listedCalls.has(key))
      .map((step) => ({ key: step.key, tool: step.call.name, state: callState(step) })),
    notFound:
      values.length > 0
        ? {
            summary: counted(
              values.length,
              'value not found in any tool result',
              'values not found in any tool result',
            ),
            list: t`Not found in any tool result: ${listed}`,
          }
        : undefined,
  };
}
