import type { AgentHandle } from '../agents/agent-handle';

/** An agent's tools, in order, when its file was last read without an error. */
const lastNames = new WeakMap<AgentHandle, string[]>();

/** A breakpoint of the Tools view follows a tool that was renamed, and goes with one that was removed. */
export async function moveBreakpointsWithTools(agent: AgentHandle): Promise<void> {
  if (agent.breakpoints.size === 0) return;
  const names = (await agent.checked()).agent?.setup.tools.map(({ name }) => name);
  if (!names) return;
  const before = lastNames.get(agent) ?? [];
  lastNames.set(agent, names);
  for (const name of [...agent.breakpoints].filter((each) => !names.includes(each))) {
    // A new name in the old one's place, in a list of the same length, is a rename.
    const successor = names.length === before.length ? names[before.indexOf(name)] : undefined;
    const follows = successor !== undefined && !before.includes(successor) && !agent.breakpoints.has(successor);
    await Promise.all([agent.toggleBreakpoint(name), follows && agent.toggleBreakpoint(successor)]);
  }
}
