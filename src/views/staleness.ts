import { sameJson } from '../base/json';
import { findTool, type Setup, specOf, type Tool } from '../core/log/setup';
import { type ModelStep, repliesIn, type ToolStep, type Turn } from '../core/log/turns';

/** Whether the call was taken with a definition of its tool that the agent file no longer has. */
export function isStale(toolStep: ToolStep, today: Setup | undefined): boolean {
  return toolStep.step !== undefined && hasToolChanged(toolStep, today);
}

/** The same, for any call that has reached its tool, such as one whose preview awaits approval. */
export function hasToolChanged({ tool, call }: ToolStep, today: Setup | undefined): boolean {
  // A program's tools are known only once it runs.
  return today !== undefined && tool?.kind !== 'program' && !sameJson(tool, findTool(today, call.name));
}

export interface Staleness {
  tools: string[];
  /** The first step that today's file could take differently. */
  step: string;
}

export function stalenessOf(turns: Turn[], today: Setup | undefined): Staleness | undefined {
  const stale = firstUses(turns).filter(({ call }) => isStale(call, today));
  const [first] = stale;
  if (!first?.call.step) return undefined;
  // When what the model reads about the tool has changed, its choice is in question too.
  const offered = (setup: Setup | undefined): unknown => {
    const tool = findTool(setup, first.call.call.name);
    return tool?.enabled && specOf(tool);
  };
  return {
    tools: [...new Set(stale.map(({ call }) => call.call.name))],
    step: sameJson(offered(first.reply.setup), offered(today)) ? first.call.step : first.reply.event.id,
  };
}

/** The first call that was taken with each definition of a tool. Comparing all of 3,000 calls adds 25 ms to a redraw. */
function firstUses(turns: Turn[]): { reply: ModelStep; call: ToolStep }[] {
  const uses = new Map<Tool | string, { reply: ModelStep; call: ToolStep }>();
  for (const reply of repliesIn(turns)) {
    for (const call of reply.calls) {
      const definition = call.tool ?? call.call.name;
      if (call.step && !uses.has(definition)) uses.set(definition, { reply, call });
    }
  }
  return [...uses.values()];
}
