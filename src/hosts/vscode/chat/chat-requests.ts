import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { own } from '../../../base/json';
import { setupAfter } from '../../../conversation/given-context';
import { playWarning } from '../../../conversation/play';
import { callsIn } from '../../../core/log/turns';
import type { ChatRequest } from '../../webview/protocol';
import type { QuestionSender } from '../actions';
import { openAgentFile } from '../agent-file/agent-document';
import { openAllChanges } from '../apply/all-changes';
import type { JsonDocuments } from '../messages/json-documents';
import type { MessageRows } from '../messages/rows';
import { chooseModel } from '../models/model-picker';
import { debugAfresh } from '../program/commands';
import type { Services } from '../services';
import type { ChatPanel } from './chat-panel';

interface Screens {
  chat: ChatPanel;
  rows: MessageRows;
  json: JsonDocuments;
}

type Handlers = { [Request in ChatRequest as Request['type']]: (request: Request) => unknown };

/** A conversation's first branch has its id, and the later ones add a rising number. */
const byAge = (one: string, other: string): number => one.localeCompare(other, 'en', { numeric: true });

/** What each control of the chat page does. */
export async function handleChatRequest(
  request: ChatRequest,
  { actions, agents, focus }: Services,
  { chat, rows, json }: Screens,
): Promise<unknown> {
  const agent = actions.requireAgent();
  const senderFor = (draft: string): QuestionSender => actions.questionSender(agents.open(chat.drafts.fileOf(draft)));
  /** A start that has failed is tried again as it was: with its question, and in the debugger if it was there. */
  const runAgain = (): Promise<unknown> => {
    const { launch = { kind: 'launch' }, wasDebugged } = agent.program.failure ?? {};
    return wasDebugged ? debugAfresh(agent, launch.questions?.[0]) : actions.start(launch);
  };
  const handlers: Handlers = {
    draft: ({ draft, text, includes }) => chat.drafts.write(draft, text, includes),
    // A question is queued in chat-drafts.ts, which sends it through actions.ts to the controller.
    ask: ({ draft, text, branch }) => chat.drafts.submit(draft, text, senderFor(draft), branch),
    suggest: ({ draft, text, branch }) => chat.drafts.suggest(draft, text, senderFor(draft), branch),
    takeBack: ({ draft, question }) => chat.drafts.takeBack(draft, question),
    sendNow: ({ draft, question }) => chat.drafts.sendNow(draft, question),
    interrupt: () => actions.stop({ onlyIfRunning: true }),
    stop: () => actions.stop(),
    retry: () => actions.retry(),
    answer: ({ stop, answer }) => actions.answerByClick(stop, answer),
    editInput: ({ stop, json }) => actions.editInput(stop, json),
    rerun: (request) => actions.rerun(request.step, request),
    walk: ({ by }) => actions.walk(by),
    select({ keep, key }) {
      if (keep) chat.keep(keep, { reveal: false });
      return focus.move(agent, { branch: focus.branch, key }, 'chat');
    },
    showTurn: ({ key }) => chat.keep(key, { reveal: true }),
    showBranch: ({ branch, key }) => focus.move(agent, { branch, key }),
    runProgram: ({ how }) =>
      how === 'again' ? runAgain() : how === 'debug' ? debugAfresh(agent) : actions.start({ kind: 'launch' }),
    showTerminal: () => agent.program.terminal.show({ takeFocus: true }),
    toggleStepMode: () => focus.setStepMode(!focus.stepMode),
    async chooseModel({ choice }) {
      const isOffered = choice && agent.program.failure && !(await focus.shownBranch());
      if ((await chooseModel(agent, choice)) && isOffered) await runAgain();
    },
    newConversation: () => focus.move(agent, {}),
    newCopy: () => vscode.commands.executeCommand('spotter.takeNewCopy', agent.uri),
    apply: () => vscode.commands.executeCommand('spotter.apply'),
    async showAllChanges({ key }) {
      const { turns, log } = await actions.requireBranch();
      const [call, note] = [callsIn(turns).find((each) => each.key === key), log.tree.event(key)];
      return openAllChanges(note?.type === 'changes' ? note.changes : call?.record?.changes, chat.otherColumn);
    },
    withdrawApproval: ({ step }) => agent.controller.withdrawApproval(step),
    editing({ isOpen, stop }) {
      actions.editedStop = isOpen ? stop : undefined;
    },
    checkModel: () => agent.invalidate(),
    openAgentFile: ({ line, setting }) => openAgentFile(agent, chat.otherColumn, line ?? setting),
    openRequest: async ({ key }) => json.open(await rows.itemAt(key), 'request', chat.otherColumn),
    async checkCall({ name, json }) {
      const shown = await focus.shownBranch();
      const warning = await playWarning(
        agent.controller,
        name,
        json,
        shown && setupAfter(shown.log.tree.path(shown.branch)),
      );
      if (warning) throw new UserError(warning);
    },
    // The page never names a command, and passes only text to these.
    saveAsTest: ({ turn }) => vscode.commands.executeCommand('spotter.saveAsTest', String(turn)),
    resample: ({ reply }) => vscode.commands.executeCommand('spotter.resample', String(reply)),
    compare: ({ shown, other }) =>
      vscode.commands.executeCommand('spotter.compareBranches', ...[String(shown), String(other)].sort(byAge)),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),
  };
  return own(handlers, request.type)?.(request as never);
}
