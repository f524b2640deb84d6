import { sameJson } from '../base/json';
import { memoByObject } from '../base/memo';
import { type CallStory, repliesIn, type TurnStory } from '../conversation/turns';
import { findTool, type Setup, specOf, type Tool } from '../core/agent';

/** A long conversation compares the same few tools thousands of times. */
const definitionOf = memoByObject((tool: Tool) => JSON.stringify(tool));

/** Whether the call was taken with a definition of its tool that the agent file no longer has. */
export function isStale(story: CallStory, today: Setup | undefined): boolean {
  return story.step !== undefined && hasToolChanged(story, today);
}

/** The same, for any call that has reached its tool, such as one whose preview awaits approval. */
export function hasToolChanged({ tool, call }: CallStory, today: Setup | undefined): boolean {
  if (today === undefined) return false;
  const current = findTool(today, call.name);
  return (tool && definitionOf(tool)) !== (current && definitionOf(current));
}

export interface Staleness {
  tools: string[];
  /** The first step that today's file could take differently. */
  step: string;
}

const callsWithReplies = memoByObject((turn: TurnStory) =>
  repliesIn([turn]).flatMap((reply) => reply.calls.map((call) => ({ reply, call }))),
);

export function stalenessOf(turns: TurnStory[], today: Setup | undefined): Staleness | undefined {
  const stale = turns.flatMap(callsWithReplies).filter(({ call }) => isStale(call, today));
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
