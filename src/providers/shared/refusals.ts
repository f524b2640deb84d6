import type { ModelFailure, ModelSettings, Omissible } from '../../core/ports/model';

/** Matches a setting that is not supported at all. A value that is out of range is left for the user to correct. */
const unsupportedSetting =
  /unsupported|(not|n.t) (be )?(support|allow|permit|accept)|deprecated|unrecognized|unknown|extraneous|cannot both|only (be set|the default)|input should be '|must be one of|invalid value/i;
/** In the order in which they are dropped. Where two may not be sent together, the temperature stays. */
const settingPatterns: [Omissible, RegExp][] = [
  ['topP', /\btop_?p\b/i],
  ['temperature', /\btemperature\b/i],
  ['stopSequences', /['"`]stop['"`]|stop_?sequences/i],
  ['reasoningEffort', /effort|chat_template_kwargs|thinking\.type|['"`]reasoning['"`.]|support thinking/i],
];
const refusedReasoning =
  /signature.{0,20}thinking|thinking\.signature|redacted_thinking|thinking.? blocks?\b|reasoning ?(content|blocks?)|bound to a different conversation|of type 'reasoning'|id 'rs_|encrypted.content|thought.signature/i;
const outputLimit = /exceeds the model limit of (\d+)|max_tokens: \d+ > (\d+)/i;

/** The change that would make a refused request acceptable, as far as the service's error text says. */
export function adjustmentFor(
  errorText: string,
  sent: ModelSettings,
): Pick<ModelFailure, 'instead' | 'refusesReasoning'> {
  if (refusedReasoning.test(errorText)) return { refusesReasoning: true };
  const limit = Number(outputLimit.exec(errorText)?.slice(1).join(''));
  // Bedrock's limit is exclusive.
  if (limit > 1) return { instead: { maxTokens: limit - 1 } };
  const [setting] = settingPatterns.find(([key, pattern]) => sent[key] !== undefined && pattern.test(errorText)) ?? [];
  return setting && unsupportedSetting.test(errorText) ? { instead: { [setting]: undefined } } : {};
}
