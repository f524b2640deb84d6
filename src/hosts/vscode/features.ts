import { ownTurn } from '../../base/workers/slices';
import type { Commands } from './commands/register';
import type { Workbench } from './workbench';

type Feature = (workbench: Workbench) => Commands;

/** Each gives its commands, and registers whatever else it has with the workbench's context. */
const features: (() => Promise<Feature>)[] = [
  async () => (await import('./commands/conversations')).conversationCommands,
  async () => (await import('./commands/stepping')).steppingCommands,
  async () => (await import('./commands/stepping')).rerunCommands,
  async () => (await import('./tools/commands')).toolCommands,
  async () => (await import('./commands/example')).exampleCommands,
  async () => (await import('./compare/commands')).compareCommands,
  async () => (await import('./cases/commands')).caseCommands,
  async () => (await import('./resample/commands')).resampleCommands,
  async () => (await import('./exchange/export')).exportCommands,
  async () => (await import('./exchange/import')).importCommands,
  async () => (await import('./commands/play')).playCommands,
];

/** All that activation does not wait for, loaded a piece at a time. */
export async function startFeatures(workbench: Workbench): Promise<Commands> {
  const { agents, context } = workbench;
  await agents.ready;
  context.subscriptions.push((await import('./agent-file/agent-language')).registerAgentLanguage(agents));
  context.subscriptions.push((await import('./agents/left-behind')).offerLeftBehind(agents, context.workspaceState));
  const commands: Commands = {};
  for (const load of features) {
    await ownTurn();
    Object.assign(commands, (await load())(workbench));
  }
  void (await import('./commands/example')).showOnStartup(workbench);
  return commands;
}
