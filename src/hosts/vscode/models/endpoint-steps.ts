import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import type { ModelChoice, ModelFailure } from '../../../core/ports/model';
import { usualServers } from '../../../providers/openai/local-servers';
import { normalizeEndpoint } from '../../../providers/shared/accepted-endpoints';
import { environmentAddress, makers } from '../../../providers/shared/http/endpoint';
import type { ServerCheck } from '../../../providers/shared/http/provider';
import type { AgentHandle } from '../agents/agent-handle';
import { pickOrType, rowsOf } from '../ui/pick-or-type';
import { ask, showQuickPick } from '../ui/prompts';
import type { EndpointStore } from './endpoint-store';
import { askKey } from './key-prompt';

const presets = [{ label: makers.openai.name, address: makers.openai.address }, ...usualServers];

/** Asks for an address, a key and a model. The address is not contacted before the second step is confirmed. */
export async function askEndpointModel(agent: AgentHandle, endpoints: EndpointStore): Promise<ModelChoice | undefined> {
  const baseUrl = await askAddress(endpoints.addresses.filter((address) => address !== makers.anthropic.address));
  if (!baseUrl) return undefined;
  const titles = { key: t`Endpoint (2/3): key`, model: t`Endpoint (3/3): model` };
  return setUp(agent, endpoints, { provider: 'openai', baseUrl }, titles);
}

export function askAnthropicModel(agent: AgentHandle, endpoints: EndpointStore): Promise<ModelChoice | undefined> {
  const baseUrl = environmentAddress(makers.anthropic) ?? makers.anthropic.address;
  const titles = { key: t`Anthropic (1/2): key`, model: t`Anthropic (2/2): model` };
  return setUp(agent, endpoints, { provider: 'anthropic', baseUrl }, titles);
}

/** Nothing is stored until the last step is confirmed. */
async function setUp(
  { opened }: AgentHandle,
  endpoints: EndpointStore,
  server: ModelChoice & { baseUrl: string },
  titles: { key: string; model: string },
): Promise<ModelChoice | undefined> {
  const address = server.baseUrl;
  let check: ServerCheck = { models: [] };
  const problemWith = async (key: string | undefined): Promise<string | undefined> => {
    check = await opened.checkServer(server, key);
    return check.obstacle && obstacleText(check.obstacle, address);
  };
  const given = await askKey({ title: titles.key, address, endpoints, problemWith });
  const id = given && (await askModel(titles.model, check));
  if (!id) return undefined;
  await endpoints.accept(address, given.key);
  return { ...server, id };
}

/** A failure's own message would send the user to this picker. */
function obstacleText({ kind, message }: ModelFailure, address: string): string {
  if (kind === 'bad_credentials') return t`${address} does not accept this key. Check it, and enter it again.`;
  return kind === 'no_credentials' ? t`${address} asks for a key. Enter one.` : message;
}

function askModel(title: string, { models, whyUnlisted }: ServerCheck): Promise<string | undefined> {
  if (models.length > 0)
    return pickOrType({
      title,
      placeholder: t`Choose a model, or type its name`,
      suggestions: rowsOf(models),
    });
  const message = withoutLinks([t`The server lists no models, so type the name of one.`, whyUnlisted].join(' ').trim());
  const box = Object.assign(vscode.window.createInputBox(), {
    title,
    placeholder: t`The model's name`,
    validationMessage: { message, severity: vscode.InputBoxValidationSeverity.Warning },
  });
  return ask(box, { ignoreFocusOut: true }, () => box.value.trim() || undefined);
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
  // No label has a scheme, so a typed address matches none: not even a longer one that is accepted.
  const known = [...own.map((address) => ({ label: address.replace(/^https?:\/\//, ''), address })), ...presets];
  const answer = await pickOrType({
    title: t`Endpoint (1/3): address`,
    placeholder: t`Choose a server, or type the address that ends before /chat/completions`,
    suggestions: known.map(({ label, address }) => ({ label, description: address, value: address })),
  });
  if (!answer) return undefined;
  const address = normalizeEndpoint(answer.replace(/\/(chat\/completions|responses)\/?$/, ''));
  if (!address) throw new UserError(t`Give an http or https address, with no password and no query.`);
  return address;
}
