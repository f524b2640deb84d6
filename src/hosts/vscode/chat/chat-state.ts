import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { errorsAmong } from '../../../base/problems';
import { fileChangedNotice, isAutoApplied } from '../../../conversation/apply/unapplied';
import { givenInForce, givenNotice } from '../../../conversation/given-context';
import { canResume } from '../../../conversation/opening';
import type { Agent } from '../../../core/agent';
import { stateOf } from '../../../core/log/fold';
import { placesIn } from '../../../core/log/turns';
import { standingApproval } from '../../../core/loop/gate';
import { isServer } from '../../../core/ports/database-source';
import { chatTurns } from '../../../views/chat/chat';
import { turnWindow } from '../../../views/chat/turn-window';
import { ageOfBranch } from '../../../views/data/branch-age';
import { damageNotice } from '../../../views/labels';
import { traceAhead } from '../../../views/provenance/provenance';
import { modelCallsIn, modelCallsOf, spendingInTurns, spendingOf, spendingText } from '../../../views/spending';
import { stalenessOf } from '../../../views/staleness';
import type { ChatState, WholeChatState } from '../../webview/protocol';
import type { AgentHandle } from '../agents/agent-handle';
import { type Focus, type ShownBranch, unappliedIn } from '../focus';
import { modelState } from '../models/chat-model-state';
import { modelNotice, programState } from '../program/chat-program-state';

const maxProblems = 3;

/** All that the chat draws, but for what the user has typed. */
export async function chatState(
  handle: AgentHandle,
  focus: Focus,
  kept?: string,
): Promise<Omit<WholeChatState, 'draft'>> {
  const { agent, problems, isServerFault } = await handle.checkedSoFar();
  const before = await focus.shownBranch();
  const turnsToDraw = turnWindow(before?.turns ?? [], [focus.key, kept]).map(({ turn }) => turn);
  await traceAhead(before?.turns ?? [], turnsToDraw);
  // The branch may have gone on during a pause.
  const shown = focus.agent === handle ? await focus.shownBranch() : before;
  const turns = shown?.turns ?? [];
  const keys = focus.isWalking ? placesIn(turns).map((place) => place.key) : [];
  const position = keys.indexOf(focus.key ?? '') + 1;
  const notices = noticesOf(handle, shown);
  const ofModel = agent && modelState(handle, agent, shown);
  const program = agent?.program && programState(handle, agent.program, shown);
  // A program's prompt and tools are in its code, so its agent file says nothing of today's.
  const today = program ? undefined : agent?.setup;
  const situation = [handle.file, shown?.branch, shown?.log.tree.size, agent?.setup, problems, notices, ofModel?.model];
  return {
    situation: createHash('sha256').update(JSON.stringify(situation)).digest('hex'),
    agent: agent?.name ?? handle.name,
    branch: shown?.branch,
    turns: shown ? chatTurns(shown.log.tree, shown.branch, today, focus.key, kept) : [],
    live: handle.controller.live(shown?.branch),
    selected: focus.key,
    walk: position > 0 ? { position, length: keys.length } : undefined,
    problems: errorsAmong(problems)
      .slice(0, maxProblems)
      .map(({ message, line }) => ({ text: message, line })),
    isServerFault,
    notices,
    stale: stalenessOf(turns, today),
    stepMode: focus.stepMode,
    spending: shown && spendingIn(shown),
    unapplied: unappliedIn(shown),
    trusted: shown && agent ? trustedIn(shown, agent) : [],
    databaseChanged: shown && agent && (await hasDatabaseChanged(shown, agent)) ? fileChangedNotice : undefined,
    dataAge: shown && ageOfBranch(shown.log.tree, shown.branch),
    runningBranch: shown && !shown.isRunning && !program ? handle.controller.runningIn(shown.log.tree.id) : undefined,
    next: shown && nextOf(shown),
    program,
    questions: [],
    ...ofModel,
  };
}

/**
 * Not checked while the loop runs, nor for a branch that is applied automatically, which follows the file. A server is
 * not asked: one that is in use has always changed, so its copy's age is shown instead.
 */
async function hasDatabaseChanged(
  { log, branch, isRunning, agent: handle }: ShownBranch,
  agent: Agent,
): Promise<boolean> {
  if (isServer(agent.database) || isRunning || handle.program.current || isAutoApplied(log.tree, branch, agent))
    return false;
  return handle.controller.hasFileChanged(log.tree, branch, agent).catch(() => false);
}

function trustedIn({ log: { tree }, branch }: ShownBranch, { setup }: Agent): ChatState['trusted'] {
  const state = stateOf(tree, branch);
  return setup.tools.flatMap((tool) => {
    const step = standingApproval(tool, state, tree.withdrawn);
    return step ? { tool: tool.name, step } : [];
  });
}

function spendingIn({ turns, log: { tree } }: ShownBranch): ChatState['spending'] {
  if (!turns.some((turn) => modelCallsIn([turn]).length > 0)) return undefined;
  return {
    branch: spendingText(spendingInTurns(turns)),
    conversation: tree.branches.length > 1 ? spendingText(spendingOf(modelCallsOf(tree))) : undefined,
    note: t`The parts are estimates. Prices are from the list that came with Spotter, unless model.price sets others.`,
  };
}

function nextOf({ agent, turns, isRunning, stop, log }: ShownBranch): ChatState['next'] {
  if (isRunning || stop || agent.controller.runningProgram(log.tree.id) || log.isLockedElsewhere()) return undefined;
  const status = turns.at(-1)?.ending?.status;
  return !status || (canResume(status) && status !== 'failed') ? 'continue' : 'retry';
}

function noticesOf(handle: AgentHandle, shown: ShownBranch | undefined): string[] {
  const isUnsaved = vscode.workspace.textDocuments.some(
    (document) => document.isDirty && document.uri.fsPath === handle.file,
  );
  return [
    handle.settingProblem,
    modelNotice(handle),
    isUnsaved && t`The agent file has unsaved changes. A question or a rerun saves them first.`,
    shown?.log.isLockedElsewhere() && t`This conversation is running in another window or terminal.`,
    shown && damageNotice(shown.log),
    shown && contextNotice(shown),
  ].filter((notice) => typeof notice === 'string');
}

/** A secret is not stored, but the launch that gave it supplies it for as long as it runs. */
function contextNotice({ agent, log, branch }: ShownBranch): string | undefined {
  const given = Object.entries(givenInForce(log.tree.path(branch)));
  const launched = agent.debugOptions?.context ?? {};
  return givenNotice(
    Object.fromEntries(given.filter(([name, value]) => value !== null || (own(launched, name) ?? null) === null)),
  );
}
