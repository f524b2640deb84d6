import { UserError } from '../base/errors';
import { t } from '../base/l10n';
import { suggestion } from '../base/suggest';
import { type ModelChoice, type ModelSettings, type ProviderName, providerNames } from './ports/model';

export const defaultBedrockModel = 'us.anthropic.claude-haiku-4-5-20251001-v1:0';
const defaultModels: Partial<Record<ProviderName, string>> = {
  bedrock: defaultBedrockModel,
  anthropic: 'claude-haiku-5-5',
};

/** Reads `PROVIDER[:ID]`. An id can hold colons of its own. */
export function parseModelChoice(text: string): ModelChoice {
  const [name = '', ...rest] = text.split(':');
  const provider = [...providerNames, 'program' as const].find((known) => known === name);
  if (!provider) {
    const known = t`The providers are: ${providerNames.join(', ')}.`;
    throw new UserError(t`There is no provider named "${name}".${suggestion(name, providerNames)} ${known}`);
  }
  const id = rest.join(':');
  return id ? { provider, id } : { provider };
}

export function choiceText({ provider, id }: ModelChoice): string {
  return id ? `${provider}:${id}` : provider;
}

/** The file's other settings, such as its temperature, carry over to the chosen model. */
export function withChoice(model: ModelSettings, choice: ModelChoice | undefined): ModelSettings {
  if (!choice) return model;
  const chosen = Object.fromEntries(Object.entries(choice).filter(([, value]) => value));
  if (choice.provider === model.provider) {
    // A price, a window and a wire format belong to one model, at one address.
    const { price: _price, contextTokens: _window, api: _api, ...general } = model;
    const isSame = (choice.id ?? model.id) === model.id && (choice.baseUrl ?? model.baseUrl) === model.baseUrl;
    return { ...(isSame || model.provider === 'local' ? model : general), ...chosen };
  }
  const { temperature, topP, maxTokens, stopSequences, idleSeconds, reasoningEffort } = model;
  const shared = Object.entries({ temperature, topP, maxTokens, stopSequences, idleSeconds, reasoningEffort }).filter(
    ([, value]) => value !== undefined,
  );
  const id = defaultModels[choice.provider];
  return { provider: choice.provider, ...(id && { id }), ...chosen, ...Object.fromEntries(shared) };
}

/** Identifies a model and where it runs, ignoring its other settings. */
export function modelIdentity({ provider, id, profile, region, baseUrl }: ModelChoice): string {
  return JSON.stringify([provider, id, profile, region, baseUrl]);
}

/** Whether both send a history to the same place. */
export function sameService(one: ModelSettings, other: ModelSettings): boolean {
  return one.provider === other.provider && one.baseUrl === other.baseUrl;
}

/** The label in the user's language. `modelLabel` is the one to store and compare. */
export function shownModelLabel(choice: ModelChoice): string {
  return choice.provider === 'program' ? t`the program's own` : modelLabel(choice).replace(/^scripted/, t`scripted`);
}

/** A script is called "scripted" wherever it shows. */
export function modelLabel({ provider, id }: ModelChoice): string {
  if (provider === 'program') return "the program's own";
  // llama-server names its model by the file's whole path.
  const isFile = provider === 'local' || provider === 'script' || id?.endsWith('.gguf');
  const name = isFile ? id?.split(/[\\/]/).at(-1) : id;
  return [provider === 'script' ? 'scripted' : provider, name].filter(Boolean).join(' · ');
}
