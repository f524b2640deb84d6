import { type Endpoints, normalizeEndpoint } from '../../core/endpoints';
import { t } from '../../core/l10n';
import type { ModelSettings } from '../../core/model';
import { Failed } from '../bedrock/failed';

export const openAiAddress = 'https://api.openai.com/v1';

/** An address that the user chose, with the only key that may go to it. */
export interface Endpoint {
  address: string;
  key?: string;
}

/** The address that the user's environment chooses, if it chooses one. */
export function environmentAddress(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const named = env.OPENAI_BASE_URL?.trim();
  if (named) return normalizeEndpoint(named);
  return env.OPENAI_API_KEY?.trim() ? openAiAddress : undefined;
}

/** Throws `Failed` unless the user chose the address: an agent file can name one, but never vouch for it. */
export async function resolveEndpoint(
  model: ModelSettings,
  endpoints: Endpoints | undefined,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Endpoint> {
  const address = addressOf(model, env);
  const environmentKey = env.OPENAI_API_KEY?.trim() || undefined;
  const isEnvironments = address === environmentAddress(env);
  const accepted = await endpoints?.accepted(address);
  const chosen = isEnvironments || accepted !== undefined;
  // The stored key comes first, because it can be replaced without a restart.
  const key = accepted?.key?.trim() || (isEnvironments ? environmentKey : undefined);

  if (address === openAiAddress && !key && (chosen || !environmentKey)) {
    throw new Failed(
      'no_credentials',
      t`There is no key for OpenAI. Enter one in the editor's model picker, or set OPENAI_API_KEY. For another server, accept its address in the picker or set OPENAI_BASE_URL to it.`,
    );
  }
  if (!chosen) {
    throw new Failed(
      'unaccepted_endpoint',
      t`You have not accepted ${address}, so nothing was sent to it. If you trust it, accept it in the editor's model picker, or set OPENAI_BASE_URL to it.`,
    );
  }
  // Otherwise fetch refuses the header, in an error that quotes it.
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new Failed(
      'bad_credentials',
      t`The key for ${address} holds a character that cannot be sent. Copy it again.`,
    );
  }
  return { address, ...(key && { key }) };
}

function addressOf({ baseUrl }: ModelSettings, env: NodeJS.ProcessEnv): string {
  const address = normalizeEndpoint(baseUrl?.trim() || env.OPENAI_BASE_URL?.trim() || openAiAddress);
  if (address) return address;
  // The value is not quoted: it may be refused for the password in it.
  throw new Failed(
    'unaccepted_endpoint',
    t`${baseUrl?.trim() ? 'model.baseUrl' : 'OPENAI_BASE_URL'} is not an address that Spotter can call. Write an http or https address with no user name, password or query, such as http://localhost:11434/v1.`,
  );
}
