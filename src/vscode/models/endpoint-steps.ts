import * as vscode from 'vscode';
import { normalizeEndpoint } from '../../core/endpoints';
import { messageOf } from '../../core/errors';
import { t } from '../../core/l10n';
import type { ModelChoice } from '../../core/model-names';
import { environmentAddress, openAiAddress } from '../../providers/openai/endpoint';
import type { AgentHandle } from '../agent-handle';
import { showInputBox, showQuickPick } from '../prompts';
import { askKeyAndAccept } from './endpoint-consent';
import type { EndpointStore } from './endpoint-store';
import { pickOrType, rowsOf, type Suggestions } from './pick-or-type';

const presets = [
  { label: 'OpenAI', address: openAiAddress },
  { label: 'Ollama', address: 'http://localhost:11434/v1' },
  { label: 'LM Studio', address: 'http://localhost:1234/v1' },
  { label: 'llama.cpp', address: 'http://localhost:8080/v1' },
];

/** Asks for an address, a key and a model. The address is not contacted before the second step is confirmed. */
export async function askEndpointModel(agent: AgentHandle, endpoints: EndpointStore): Promise<ModelChoice | undefined> {
  const baseUrl = await askAddress(endpoints.addresses);
  if (!baseUrl || !(await askKeyAndAccept(endpoints, baseUrl, t`Endpoint (2/3): key`))) return undefined;
  const id = await pickOrType({
    title: t`Endpoint (3/3): model`,
    placeholder: t`Choose a model, or type its name`,
    suggestions: agent.opened.listModels({ provider: 'openai', baseUrl }).then(
      (ids): Suggestions => ({ items: rowsOf(ids) }),
      (error: unknown): Suggestions => ({ items: [], note: t`Type the model's name. ${messageOf(error)}` }),
    ),
  });
  return id ? { provider: 'openai', id, baseUrl } : undefined;
}

export async function askToForget(endpoints: EndpointStore): Promise<void> {
  const address = await showQuickPick(endpoints.addresses, {
    title: t`Forget an endpoint`,
    placeHolder: t`Its key is deleted, and nothing is sent to it until you accept it again.`,
  });
  if (!address) return;
  await endpoints.forget(address);
  if (address !== environmentAddress()) return;
  void vscode.window.showWarningMessage(
    t`That address stays in use, because OPENAI_BASE_URL or OPENAI_API_KEY in your environment chooses it.`,
  );
}

async function askAddress(accepted: string[]): Promise<string | undefined> {
  const title = t`Endpoint (1/3): address`;
  const own = accepted.filter((address) => !presets.some((preset) => preset.address === address));
  const rows: (vscode.QuickPickItem & { address?: string })[] = [
    ...own.map((address) => ({ label: address, description: t`accepted`, address })),
    ...presets.map((preset) => ({ ...preset, description: preset.address })),
    { label: t`Another address…` },
  ];
  const row = await showQuickPick(rows, { title, matchOnDescription: true, ignoreFocusOut: true });
  if (!row || row.address) return row?.address;
  const typed = await showInputBox({
    title,
    prompt: t`The address that ends before /chat/completions`,
    placeHolder: 'https://gateway.example.com/v1',
    ignoreFocusOut: true,
    validateInput: (text) =>
      normalizeEndpoint(text.trim()) ? undefined : t`Give an http or https address, with no password and no query.`,
  });
  return typed && normalizeEndpoint(typed.trim().replace(/\/chat\/completions\/?$/, ''));
}
