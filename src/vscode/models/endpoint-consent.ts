import * as vscode from 'vscode';
import { UserError } from '../../core/errors';
import { withoutLinks } from '../plain-text';
import type { EndpointStore } from './endpoint-store';

const whatIsSent = "the system prompt, the tool definitions, your questions and every tool's result";

/** Asks about an address that an agent file names. Rejects unless the user accepts it. */
export async function askToAccept(endpoints: EndpointStore, address: string, agentName: string): Promise<void> {
  const [plain, withKey] = ['Accept', 'Accept with a Key…'];
  const detail = [
    address,
    `Spotter would send it ${whatIsSent}, which can hold rows of your database. No key of another address is sent.`,
    ...(isInTheClear(address) ? ['The address is not https, so others on the network can read all of it.'] : []),
    'Accepting holds for every agent, until you forget the address in the model picker.',
  ];
  const answer = await vscode.window.showWarningMessage(
    withoutLinks(`Send the conversations of ${agentName} to this address?`),
    { modal: true, detail: withoutLinks(detail.join('\n\n')) },
    // The first button has the focus, and the Enter that sent the question may be pressed twice.
    "Don't Send",
    plain,
    withKey,
  );
  if (answer === plain) return endpoints.accept(address);
  if (answer === withKey && (await askKeyAndAccept(endpoints, address, 'Key for the endpoint'))) return;
  throw new UserError(`Nothing was sent to ${address}. Ask again and accept the address, or choose another model.`);
}

/** Resolves to whether the user went through with it. */
export async function askKeyAndAccept(endpoints: EndpointStore, address: string, title: string): Promise<boolean> {
  const hasKey = (await endpoints.accepted(address))?.key !== undefined;
  const warning = isInTheClear(address) ? ' It is not https, so none of this is encrypted.' : '';
  const key = await vscode.window.showInputBox({
    title,
    prompt: withoutLinks(`${address} will be sent this key, ${whatIsSent}.${warning}`),
    placeHolder: hasKey
      ? 'API key. Leave it empty to keep the stored one'
      : 'API key. Leave it empty if none is needed',
    password: true,
    // The key is usually fetched from another window.
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : 'A key has only ASCII characters, and no spaces.',
  });
  if (key === undefined) return false;
  await endpoints.accept(address, key.trim());
  return true;
}

function isInTheClear(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  return protocol === 'http:' && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}
