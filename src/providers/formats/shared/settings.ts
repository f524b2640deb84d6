import * as v from 'valibot';
import { type Json, type JsonObject, objectIn } from '../../../base/json';
import { withoutSecretParts } from '../../../base/secrets';
import { ModelSettings } from '../../../core/ports/model';
import type { Maker } from '../../shared/http/endpoint';

type Given = Partial<Record<keyof ModelSettings, Json | undefined>>;

/** Those of the given settings that are valid. */
export function settingsOf(provider: ModelSettings['provider'], given: Given): ModelSettings {
  const valid = Object.entries(given).filter(
    ([name, value]) => value !== undefined && v.is(ModelSettings.entries[name as keyof Given], value),
  );
  return { provider, ...Object.fromEntries(valid) };
}

/** The service's address as its SDK is given it, or undefined when it is the maker's own. */
export function otherAddress(url: URL, callPath: RegExp, maker: Maker): string | undefined {
  const address = url.origin + withoutSecretParts(url.pathname.replace(callPath, ''));
  return address === maker.address ? undefined : address;
}

/** Claude takes the same fields from Anthropic and through Bedrock. */
export function thinkingSettings({ thinking, output_config: output }: JsonObject): Given {
  return { reasoningTokens: objectIn(thinking).budget_tokens, reasoningEffort: objectIn(output).effort };
}
