import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { ask } from '../ui/prompts';
import type { EndpointStore } from './endpoint-store';

interface KeyQuestion {
  title: string;
  address: string;
  endpoints: EndpointStore;
  /** Why the address cannot be used with this key. The prompt then stays open, and says so. */
  problemWith?(key: string | undefined): Promise<string | undefined>;
}

/** Stores nothing. An empty answer stands for the stored key, or for none. Undefined when the user backs out. */
export function askKey({ title, address, endpoints, problemWith }: KeyQuestion): Promise<{ key?: string } | undefined> {
  const warning = isUnencrypted(address) ? ` ${t`It is not https, so none of this is encrypted.`}` : '';
  const box = Object.assign(vscode.window.createInputBox(), {
    title,
    prompt: withoutLinks(
      t`${address} will be sent this key, the system prompt, the tool definitions, your questions and every tool's result.` +
        warning,
    ),
    placeholder: t`API key. Leave it empty if none is needed`,
    password: true,
  });
  // Not waited for: until this prompt shows, a key that is pasted goes into the chat.
  const stored = endpoints.accepted(address).then((accepted) => {
    if (accepted?.key) box.placeholder = t`API key. Leave it empty to keep the stored one`;
    return accepted?.key;
  });
  const formatProblem = (): string | undefined =>
    /^[!-~]*$/.test(box.value.trim()) ? undefined : t`A key has only ASCII characters, and no spaces.`;
  box.onDidChangeValue(() => {
    box.validationMessage = formatProblem();
  });
  // The key is usually fetched from another window.
  return ask(box, { ignoreFocusOut: true }, async () => {
    if (formatProblem()) return undefined;
    const text = box.value;
    Object.assign(box, { busy: true, validationMessage: undefined });
    const key = text.trim() || (await stored);
    const problem = await problemWith?.(key);
    box.busy = false;
    if (text !== box.value) return undefined;
    box.validationMessage = problem && withoutLinks(problem);
    return problem ? undefined : { key };
  });
}

export function isUnencrypted(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  return protocol === 'http:' && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}
