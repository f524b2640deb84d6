import * as vscode from 'vscode';
import { normalizeEndpoint } from '../../core/endpoints';
import { messageOf, UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import type { ModelChoice } from '../../core/model-names';
import { environmentAddress, makers } from '../../providers/http/endpoint';
import { usualServers } from '../../providers/openai/local-servers';
import type { AgentHandle } from '../agent-handle';
import { showQuickPick } from '../prompts';
import { askKeyAndAccept } from './endpoint-consent';
import type { EndpointStore } from './endpoint-store';
import { pickOrType, rowsOf, type Suggestions } from './pick-or-type';

const presets = [{ label: makers.openai.name, address: makers.openai.address }, ...usualServers];

/** Asks for an address, a key and a model. The address is not contacted before the second step is confirmed. */
export async function askEndpointModel(agent: AgentHandle, endpoints: EndpointStore): Promise<ModelChoice | undefined> {
  const baseUrl = await askAddress(endpoints.addresses.filter((address) => address !== makers.anthropic.address));
  if (!baseUrl || !(await askKeyAndAccept(endpoints, baseUrl, t`Endpoint (2/3): key`))) return undefined;
  return askModel(agent, { provider: 'openai', baseUrl }, t`Endpoint (3/3): model`);
}

export async function askAnthropicModel(
  agent: AgentHandle,
  endpoints: EndpointStore,
): Promise<ModelChoice | undefined> {
  const baseUrl = environmentAddress(makers.anthropic) ?? makers.anthropic.address;
  if (!(await askKeyAndAccept(endpoints, baseUrl, t`Anthropic (1/2): key`))) return undefined;
  return askModel(agent, { provider: 'anthropic', baseUrl }, t`Anthropic (2/2): model`);
}

async function askModel(agent: AgentHandle, server: ModelChoice, title: string): Promise<ModelChoice | undefined> {
  const id = await pickOrType({
    title,
    placeholder: t`Choose a model, or type its name`,
    suggestions: agent.opened.listModels(server).then(
      (ids): Suggestions => ({ items: rowsOf(ids) }),
      (error: unknown): Suggestions => ({ items: [], note: t`Type the model's name. ${messageOf(error)}` }),
    ),
  });
  return id ? { ...server, id } : undefined;
}

export async function askToForget(endpoints: EndpointStore): Promise<void> {
  const address = await showQuickPick(endpoints.addresses, {
    title: t`Forget an endpoint`,
    placeHolder: t`Its key is deleted, and nothing is sent to it until you accept it again.`,
  });
  if (!address) return;
  await endpoints.forget(address);
  const maker = Object.values(makers).find((each) => environmentAddress(each) === address);
  if (!maker) return;
  void vscode.window.showWarningMessage(
    t`That address stays in use, because ${maker.addressVariable} or ${maker.keyVariable} in your environment chooses it.`,
  );
}

async function askAddress(accepted: string[]): Promise<string | undefined> {
  const own = accepted.filter((address) => !presets.some((preset) => preset.address === address));
  const items = [
    ...own.map((label) => ({ label, description: t`accepted` })),
    ...presets.map(({ label, address }) => ({ label, description: address })),
  ];
  const answer = await pickOrType({
    title: t`Endpoint (1/3): address`,
    placeholder: t`Choose a server, or type the address that ends before /chat/completions`,
    suggestions: { items },
  });
  if (!answer) return undefined;
  const typed = presets.find(({ label }) => label === answer)?.address ?? answer;
  const address = normalizeEndpoint(typed.replace(/\/(chat\/completions|responses)\/?$/, ''));
  if (!address) throw new UserError(t`Give an http or https address, with no password and no query.`);
  return address;
}
