import { join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { isPostgresUrl } from '../../../base/server-url';
import { type Host, openAgent } from '../../../compose';
import { type Login, LoginNeeded } from '../../../core/ports/database-logins';
import { givenServer } from '../../database-argument';
import { createAgentForServer, type NewAgent } from '../../new-agents';
import { ask } from '../ui/prompts';
import { askFor } from './commands';
import type { PasswordStore } from './password-store';

/** Asks for a PostgreSQL URL, and writes an agent file for it. A password that works goes to secret storage. */
export async function askForServerAgent(
  folder: string,
  host: Host,
  store: PasswordStore,
): Promise<NewAgent | undefined> {
  const create = (url: string): Promise<NewAgent> => createAgentForServer(url, folder, host);
  const answer = await askForUrl(async (url) => {
    const { entry, password } = await givenServer(folder, url);
    const { databaseLogins, dispose } = openAgent(join(folder, 'new.agent.yaml'), host);
    const [login] = await databaseLogins({ engine: 'postgres', ...entry, foreignKeys: true }).finally(dispose);
    if (login && password) {
      await login.try(password);
      await store.keep(login.key, password);
    }
    return create(url).catch((error: unknown): { url: string; login: Login } => {
      if (login && error instanceof LoginNeeded) return { url, login };
      throw error;
    });
  });
  if (!answer || 'agentFile' in answer) return answer;
  const given = await askFor(answer.login);
  if (!given) return undefined;
  await store.keep(answer.login.key, given.secret);
  return create(answer.url);
}

/** The box stays open, with the reason, until a URL works. */
function askForUrl<Answer>(use: (url: string) => Promise<Answer>): Promise<Answer | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), {
    title: t`Create Agent from a Database`,
    prompt: t`The database's URL. Its password is kept in the editor's secret storage, and never in the agent file.`,
    placeholder: 'postgres://USER:PASSWORD@HOST:PORT/DATABASE',
    password: true,
  });
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  return ask(box, { ignoreFocusOut: true }, async () => {
    const url = box.value.trim();
    if (box.busy || url === '') return undefined;
    Object.assign(box, { busy: true, validationMessage: undefined });
    try {
      if (isPostgresUrl(url)) return await use(url);
      throw new UserError(t`This is not a PostgreSQL URL. Write it as postgres://USER@HOST:PORT/DATABASE.`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      box.validationMessage = withoutLinks(messageOf(error));
      return undefined;
    } finally {
      box.busy = false;
    }
  });
}
