import { maxFileBytes } from '../../../agent-file/names';
import { readTextFile } from '../../../base/files/text-file';
import type { Debuggee } from '../../../features/debug/debuggee';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Services } from '../services';

/** The debugger's selection is the editor's focus, which the chat, the tree and the Database view show too. */
export function editorDebuggee(agent: AgentHandle, { agents, focus, actions }: Services, chat: ChatPanel): Debuggee {
  return {
    file: agent.file,
    controller: agent.controller,
    toolBreakpoints: agent.breakpoints,
    text: () => readTextFile(agent.file, 'agent file', maxFileBytes),
    selection: () =>
      focus.agent === agent ? { branch: focus.branch, key: focus.key } : { branch: focus.lastBranchOf(agent) },
    select: (selection) => focus.move(agent, { ...selection, walking: true }, 'debugger'),
    onChange(listener) {
      const subscriptions = [focus.onDidMove(listener), agents.onDidChange(({ change }) => change ?? listener())];
      return () => {
        for (const subscription of subscriptions) subscription.dispose();
      };
    },
    addOptions: (options) => agent.addDebugOptions(options),
    start(command, stepping) {
      focus.switchTo(agent);
      return actions.start(command, stepping);
    },
    showApproval: (key) => chat.show({ takeFocus: true }, { type: 'reveal', key }),
  };
}
