import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { playWarning } from '../../../conversation/play';
import { callsIn } from '../../../core/log/turns';
import type { ChatRequest } from '../../webview/protocol';
import type { QuestionSender } from '../actions';
import { openAgentFile } from '../agent-file/agent-document';
import { openAllChanges } from '../apply/all-changes';
import type { JsonDocuments } from '../messages/json-documents';
import type { MessageRows } from '../messages/rows';
import { chooseModel } from '../models/model-picker';
import type { Services } from '../services';
import type { ChatPanel } from './chat-panel';

interface Screens {
  chat: ChatPanel;
  rows: MessageRows;
  json: JsonDocuments;
}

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
  switch (request.type) {
    case 'draft':
      return chat.drafts.write(request.draft, request.text, request.includes);
    // A question is queued in chat-drafts.ts, which sends it through actions.ts to the controller.
    case 'ask':
      return chat.drafts.submit(request.draft, request.text, senderFor(request.draft), request.branch);
    case 'suggest':
      return chat.drafts.suggest(request.draft, request.text, senderFor(request.draft), request.branch);
    case 'takeBack':
      return chat.drafts.takeBack(request.draft, request.question);
    case 'sendNow':
      return chat.drafts.sendNow(request.draft, request.question);
    case 'interrupt':
      return actions.stop({ onlyIfRunning: true });
    case 'stop':
      return actions.stop();
    case 'retry':
      return actions.retry();
    case 'answer':
      return actions.answerByClick(request.stop, request.answer);
    case 'editInput':
      return actions.editInput(request.stop, request.json);
    case 'rerun':
      return actions.rerun(request.step, request);
    case 'walk':
      return actions.walk(request.by);
    case 'select':
      if (request.keep) chat.keep(request.keep, { reveal: false });
      return focus.move(agent, { branch: focus.branch, key: request.key }, 'chat');
    case 'showTurn':
      return chat.keep(request.key, { reveal: true });
    case 'showBranch':
      return focus.move(agent, { branch: request.branch });
    case 'toggleStepMode':
      return focus.setStepMode(!focus.stepMode);
    case 'chooseModel':
      return chooseModel(agent, request.choice);
    case 'newConversation':
      return focus.move(agent, {});
    case 'apply':
      return vscode.commands.executeCommand('spotter.apply');
    case 'showAllChanges': {
      const call = callsIn((await actions.requireBranch()).turns).find(({ key }) => key === request.key);
      return openAllChanges(call?.record?.changes, chat.otherColumn);
    }
    case 'withdrawApproval':
      return agent.controller.withdrawApproval(request.step);
    case 'editing':
      actions.editedStop = request.isOpen ? request.stop : undefined;
      return undefined;
    case 'checkModel':
      return agent.invalidate();
    case 'openAgentFile':
      return openAgentFile(agent, chat.otherColumn, request.line ?? request.setting);
    case 'openRequest':
      return json.open(await rows.itemAt(request.key), 'request', chat.otherColumn);
    case 'checkCall': {
      const warning = await playWarning(agent.controller, request.name, request.json);
      if (warning) throw new UserError(warning);
      return undefined;
    }
    // The page never names a command, and passes only text to these.
    case 'saveAsTest':
      return vscode.commands.executeCommand('spotter.saveAsTest', String(request.turn));
    case 'resample':
      return vscode.commands.executeCommand('spotter.resample', String(request.reply));
    case 'compare':
      return vscode.commands.executeCommand(
        'spotter.compareBranches',
        ...[String(request.shown), String(request.other)].sort(byAge),
      );
    case 'copy':
      return vscode.env.clipboard.writeText(request.text);
  }
}
