import { t } from '../../../base/l10n';
import type { ModelSettings } from '../../../core/ports/model';
import { type Endpoints, normalizeEndpoint } from '../accepted-endpoints';
import { ProviderError } from '../failure';

/** Whose API a server speaks: the maker's own address, and the variables that its SDK follows. */
export interface Maker {
  name: string;
  address: string;
  addressVariable: string;
  keyVariable: string;
}

export const makers = {
  openai: {
    name: 'OpenAI',
    address: 'https://api.openai.com/v1',
    addressVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
  },
  anthropic: {
    name: 'Anthropic',
    address: 'https://api.anthropic.com',
    addressVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
  },
} as const satisfies Record<string, Maker>;

/** An address that the user chose, with the only key that may go to it. */
export interface Endpoint {
  address: string;
  key?: string;
}

/** The address that the user's environment chooses, if it chooses one. */
export function environmentAddress(maker: Maker): string | undefined {
  const named = variable(maker.addressVariable);
  if (named) return normalizeEndpoint(named);
  return variable(maker.keyVariable) && maker.address;
}

/** The address that the settings resolve to. Undefined when it is not a valid one. */
export function addressOf({ baseUrl }: ModelSettings, maker: Maker): string | undefined {
  return normalizeEndpoint(baseUrl?.trim() || variable(maker.addressVariable) || maker.address);
}

/** Throws `ProviderError` unless the user chose the address: being named in an agent file is not enough. */
export async function resolveEndpoint(
  model: ModelSettings,
  maker: Maker,
  endpoints: Endpoints | undefined,
): Promise<Endpoint> {
  const { name, addressVariable, keyVariable } = maker;
  const address = addressOf(model, maker);
  if (!address) {
    // The value is not quoted: it may be refused for the password in it.
    throw new ProviderError(
      'unaccepted_endpoint',
      t`${model.baseUrl?.trim() ? 'model.baseUrl' : addressVariable} is not an address that Spotter can call. Write an http or https address with no user name, password or query, such as ${maker.address}.`,
    );
  }
  const environmentKey = variable(keyVariable);
  const isFromEnvironment = address === environmentAddress(maker);
  const accepted = await endpoints?.accepted(address);
  const chosen = isFromEnvironment || accepted !== undefined;
  // The stored key comes first, because it can be replaced without a restart.
  const key = accepted?.key?.trim() || (isFromEnvironment ? environmentKey : undefined);

  if (address === maker.address && !key && (chosen || !environmentKey)) {
    throw new ProviderError(
      'no_credentials',
      t`There is no key for ${name}. Enter one in the editor's model picker, or set ${keyVariable}. For another server, accept its address in the picker or set ${addressVariable} to it.`,
    );
  }
  if (!chosen) {
    throw new ProviderError(
      'unaccepted_endpoint',
      t`You have not accepted ${address}, so nothing was sent to it. If you trust it, accept it in the editor's model picker, or set ${addressVariable} to it.`,
    );
  }
  // Otherwise fetch refuses the header, in an error that quotes it.
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new ProviderError(
      'bad_credentials',
      t`The key for ${address} holds a character that cannot be sent. Copy it again.`,
    );
  }
  return { address, ...(key && { key }) };
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
