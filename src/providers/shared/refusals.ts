import type { ModelFailure, ModelSettings, Omissible } from '../../core/ports/model';

/** A value that is out of range is the user's to correct, so these are the words for a setting that is not taken at all. */
const notTaken =
  /unsupported|(not|n.t) (be )?(support|allow|permit|accept)|deprecated|unrecognized|unknown|extraneous|cannot both|only (be set|the default)|input should be '|must be one of|invalid value/i;
/** In the order in which they are given up. Where two may not be sent together, the temperature stays. */
const names: [Omissible, RegExp][] = [
  ['topP', /\btop_?p\b/i],
  ['temperature', /\btemperature\b/i],
  ['stopSequences', /['"`]stop['"`]|stop_?sequences/i],
  ['reasoningEffort', /effort|chat_template_kwargs|thinking\.type|['"`]reasoning['"`.]|support thinking/i],
];
const refusedReasoning =
  /signature.{0,20}thinking|thinking\.signature|redacted_thinking|thinking.? blocks?\b|reasoning ?(content|blocks?)|bound to a different conversation|of type 'reasoning'|id 'rs_|encrypted.content|thought.signature/i;
const outputLimit = /exceeds the model limit of (\d+)|max_tokens: \d+ > (\d+)/i;

/** What a service would take instead, as far as the words of its refusal say. */
export function adjustmentFor(said: string, sent: ModelSettings): Pick<ModelFailure, 'instead' | 'refusesReasoning'> {
  if (refusedReasoning.test(said)) return { refusesReasoning: true };
  const limit = Number(outputLimit.exec(said)?.slice(1).join(''));
  // Bedrock's limit is exclusive.
  if (limit > 1) return { instead: { maxTokens: limit - 1 } };
  const [setting] = names.find(([key, name]) => sent[key] !== undefined && name.test(said)) ?? [];
  return setting && notTaken.test(said) ? { instead: { [setting]: undefined } } : {};
}
