import * as vscode from 'vscode';
import { UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import { withoutLinks } from '../../core/plain-text';
import { showInputBox } from '../prompts';
import type { EndpointStore } from './endpoint-store';

/** Asks about an address that an agent file names. Rejects unless the user accepts it. */
export async function askToAccept(endpoints: EndpointStore, address: string, agentName: string): Promise<void> {
  const [plain, withKey] = [t`Accept`, t`Accept with a Key…`];
  const detail = [
    address,
    t`Spotter would send it the system prompt, the tool definitions, your questions and every tool's result, which can hold rows of your database. No key of another address is sent.`,
    ...(isInTheClear(address) ? [t`The address is not https, so others on the network can read all of it.`] : []),
    t`Accepting holds for every agent, until you forget the address in the model picker.`,
  ];
  const answer = await vscode.window.showWarningMessage(
    withoutLinks(t`Send the conversations of ${agentName} to this address?`),
    { modal: true, detail: withoutLinks(detail.join('\n\n')) },
    // The first button has the focus, and the Enter that sent the question may be pressed twice.
    t`Don't Send`,
    plain,
    withKey,
  );
  if (answer === plain) return endpoints.accept(address);
  if (answer === withKey && (await askKeyAndAccept(endpoints, address, t`Key for the endpoint`))) return;
  throw new UserError(t`Nothing was sent to ${address}. Ask again and accept the address, or choose another model.`);
}

/** Resolves to whether the user went through with it. */
export async function askKeyAndAccept(endpoints: EndpointStore, address: string, title: string): Promise<boolean> {
  const hasKey = (await endpoints.accepted(address))?.key !== undefined;
  const warning = isInTheClear(address) ? ` ${t`It is not https, so none of this is encrypted.`}` : '';
  const key = await showInputBox({
    title,
    prompt: withoutLinks(
      t`${address} will be sent this key, the system prompt, the tool definitions, your questions and every tool's result.` +
        warning,
    ),
    placeHolder: hasKey
      ? t`API key. Leave it empty to keep the stored one`
      : t`API key. Leave it empty if none is needed`,
    password: true,
    // The key is usually fetched from another window.
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : t`A key has only ASCII characters, and no spaces.`,
  });
  if (key === undefined) return false;
  await endpoints.accept(address, key.trim());
  return true;
}

function isInTheClear(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  return protocol === 'http:' && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}
