import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import type { EndpointStore } from './endpoint-store';
import { askKey, isUnencrypted } from './key-prompt';

/** Asks about an address that an agent file names. Rejects unless the user accepts it. */
export async function askToAccept(endpoints: EndpointStore, address: string, agentName: string): Promise<void> {
  const [plain, withKey] = [t`Accept`, t`Accept with a Key…`];
  const detail = [
    address,
    t`Spotter would send it the system prompt, the tool definitions, your questions and every tool's result, which can hold rows of your database. No key of another address is sent.`,
    ...(isUnencrypted(address) ? [t`The address is not https, so others on the network can read all of it.`] : []),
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
  const given = answer === withKey && (await askKey({ title: t`Key for the endpoint`, address, endpoints }));
  if (given) return endpoints.accept(address, given.key);
  throw new UserError(t`Nothing was sent to ${address}. Ask again and accept the address, or choose another model.`);
}
