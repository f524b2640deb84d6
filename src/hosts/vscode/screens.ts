import type { ChatRequest } from '../webview/protocol';
import { registerAgentFile } from './agent-file/commands';
import { registerApply } from './apply/commands';
import { registerCases } from './cases/commands';
import { ChatPanel } from './chat/chat-panel';
import { handleChatRequest } from './chat/chat-requests';
import { registerChat } from './chat/commands';
import { registerNewAgents } from './commands/new-agents';
import type { Commands } from './commands/register';
import { registerRerun } from './commands/rerun';
import { registerStepping } from './commands/stepping';
import { registerCompare } from './compare/commands';
import { registerDatabase } from './database/commands';
import { registerDebugger } from './debug/commands';
import { registerExport } from './export/commands';
import { registerImport } from './import/commands';
import { registerMessages } from './messages/commands';
import { JsonDocuments } from './messages/json-documents';
import { MessageRows } from './messages/rows';
import { registerModels } from './models/commands';
import { registerPasswords } from './passwords/commands';
import { registerPrograms } from './program/commands';
import { registerResample } from './resample/commands';
import type { Services } from './services';
import { registerTools } from './tools/commands';
import { registerWalkthrough } from './walkthrough/commands';

/**
 * Every screen, and the commands that have no screen. To add one (compare/ is an example):
 * 1. Make a folder here whose commands.ts has `registerNAME`, which returns its commands. List it below.
 * 2. For a web page, open it with `Pages` (pages/pages.ts). Put its component and protocol.ts in a folder of
 *    hosts/webview, its name in `PageName` (hosts/webview/protocol.ts) and its styles in media/pages.css. What it
 *    draws is plain data, built outside the hosts as in features/compare/view.ts.
 * 3. In package.json, declare its commands, their `commandPalette` entries, and its view or `onWebviewPanel` event.
 *    Titles go in package.nls.json and package.nls.es.json, and the Spanish of other texts in l10n/es.
 */
export function registerScreens(services: Services): Commands {
  const { agents, context, focus } = services;
  // These are used by more than one screen.
  const rows = new MessageRows(agents, focus);
  const json = new JsonDocuments(agents, rows, context.subscriptions);
  const onRequest = (request: ChatRequest): unknown => handleChatRequest(request, services, { chat, rows, json });
  const chat = new ChatPanel(agents, focus, onRequest, context.subscriptions);
  return {
    ...registerChat(services, chat),
    ...registerMessages(services, { chat, rows, json }),
    ...registerTools(services, chat),
    ...registerDatabase(services),
    ...registerPasswords(services),
    ...registerApply(services, chat),
    ...registerCompare(services, chat),
    ...registerResample(services, chat),
    ...registerCases(services, chat),
    ...registerDebugger(services, chat),
    ...registerPrograms(services, chat),
    ...registerAgentFile(services, chat),
    ...registerModels(services),
    ...registerExport(services, chat),
    ...registerImport(services, chat),
    ...registerWalkthrough(services, chat),
    ...registerStepping(services, chat),
    ...registerRerun(services, { chat, rows }),
    ...registerNewAgents(services, chat),
  };
}
