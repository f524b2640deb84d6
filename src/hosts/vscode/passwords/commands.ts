import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import type { Login } from '../../../core/ports/database-logins';
import { saveEdits } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Commands } from '../commands/register';
import { pickAgent, type Target } from '../commands/targets';
import type { Services } from '../services';
import { ask, showQuickPick } from '../ui/prompts';
import { PasswordStore } from './password-store';

export function registerPasswords(services: Services): Commands {
  const { agents, context } = services;
  const store = new PasswordStore(context);
  return {
    async setDatabasePassword(target: Target) {
      const agent = await pickAgent(target, services);
      if (agent && (await setPassword(agent, store))) agents.recheckFiles();
    },
    async forgetDatabasePassword() {
      if (store.keys.length === 0)
        throw new UserError(t`Spotter keeps no database password, so there is none to forget.`);
      const items = store.keys.map((key) => {
        const [, kind, label = ''] = /^(\w+):(.*)$/s.exec(key) ?? [];
        return { label, description: nounOf(kind), key };
      });
      const chosen = await showQuickPick(items, { title: t`Forget Database Password` });
      if (!chosen) return;
      await store.forget(chosen.key);
      agents.recheckFiles();
    },
  };
}

function nounOf(kind: string | undefined): string {
  return kind === 'url' ? 'URL' : t`Password`;
}

/** Nothing is kept until a connection has worked. False when the user backs out. */
async function setPassword(agent: AgentHandle, store: PasswordStore): Promise<boolean> {
  await saveEdits([agent.file]);
  const logins = await agent.opened.databaseLogins();
  if (logins.length === 0)
    throw new UserError(
      t`This agent has its password from its URL, PGPASSWORD or ~/.pgpass, which come first. Change it there, or remove it there and run this command again.`,
    );
  const items = logins.map((login) => ({ label: login.about, description: nounOf(login.kind), login }));
  let login = (items.length > 1 ? await showQuickPick(items, { title: t`Set Database Password` }) : items[0])?.login;
  const given = new Map<string, string>();
  while (login) {
    const answer = await askFor(login);
    if (!answer) return false;
    given.set(login.key, answer.secret);
    login = answer.next;
  }
  for (const [key, secret] of given) await store.keep(key, secret);
  return given.size > 0;
}

export function askFor(login: Login): Promise<{ secret: string; next?: Login } | undefined> {
  const isUrl = login.kind === 'url';
  const box = Object.assign(vscode.window.createInputBox(), {
    title: t`Set Database Password`,
    prompt: withoutLinks(
      isUrl
        ? t`${login.about} is not set. Give its URL, which is kept in the editor's secret storage for this folder.`
        : t`The password of ${login.about}. It is kept in the editor's secret storage, and sent only to that server.`,
    ),
    placeholder: isUrl ? 'postgres://USER:PASSWORD@HOST:PORT/DATABASE' : t`Password`,
    password: true,
  });
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  // It is usually fetched from another window.
  return ask(box, { ignoreFocusOut: true }, async () => {
    const text = box.value;
    if (text === '') return undefined;
    const secret = isUrl ? text.trim() : text;
    Object.assign(box, { busy: true, validationMessage: undefined });
    try {
      const next = await login.try(secret);
      return text === box.value ? { secret, next } : undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (text === box.value) box.validationMessage = withoutLinks(messageOf(error));
      return undefined;
    } finally {
      box.busy = false;
    }
  });
}
