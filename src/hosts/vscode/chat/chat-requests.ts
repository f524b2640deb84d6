import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { playWarning } from '../../../conversation/play';
import { callsIn } from '../../../core/log/turns';
import type { ChatRequest } from '../../webview/protocol';
import { openAgentFile } from '../agent-file/agent-document';
import { openAllChanges } from '../apply/all-changes';
import { chooseModel } from '../models/model-picker';
import type { Workbench } from '../workbench';

/** A conversation's first branch has its id, and the later ones add a rising number. */
const byAge = (one: string, other: string): number => one.localeCompare(other, 'en', { numeric: true });

/** What each control of the chat page does. */
export async function handleChatRequest(
  request: ChatRequest,
  { actions, agents, focus, chat, messages, json, applyPanel }: Workbench,
): Promise<unknown> {
  const agent = actions.agent();
  switch (request.type) {
    case 'draft':
      return chat.drafts.write(request.draft, request.text, request.includes);
    case 'ask':
    case 'suggest': {
      const to = actions.addressee(agents.open(chat.drafts.fileOf(request.draft)));
      const way = request.type === 'ask' ? 'submit' : 'suggest';
      return chat.drafts[way](request.draft, request.text, to, request.branch);
    }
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
      return applyPanel.show(chat.otherColumn);
    case 'showAllChanges': {
      const call = callsIn((await actions.shown()).turns).find(({ key }) => key === request.key);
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
      return json.open(await messages.itemAt(request.key), 'request', chat.otherColumn);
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
