import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Message } from '../../core/log/messages';
import { isSigned } from '../../core/loop/signatures';
import type { ModelRequest, ModelSettings, ToolChoice } from '../../core/ports/model';
import { ProviderError } from './failure';

/* The settings that Claude accepts, on Bedrock and on Anthropic's own API alike. */

const smallestBudget = 1024;

/** 4.5 for claude-haiku-4-5. A Claude whose name holds no number is taken for a new one. Undefined for other models. */
export function claudeVersion(id = ''): number | undefined {
  if (!/(^|[./])claude-/.test(id)) return undefined;
  if (/claude-(v2|instant)/.test(id)) return 2;
  const [, major, minor = '0'] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d))?(?!\d)/.exec(id) ?? [];
  return major ? Number(`${major}.${minor}`) : Number.POSITIVE_INFINITY;
}

/** Throws if the model would refuse `model.reasoningTokens`. */
export function checkThinkingBudget({ id = '', reasoningTokens, maxTokens }: ModelSettings, version = 0): void {
  if (reasoningTokens === undefined) return;
  if (version < 3.7) {
    throw new ProviderError(
      'refused_request',
      t`model.reasoningTokens is for Claude 3.7 and later, and ${id} does not name one of those. Remove the setting from the agent file, or change model.id.`,
    );
  }
  if (!Number.isInteger(reasoningTokens) || reasoningTokens < smallestBudget) {
    throw new ProviderError(
      'refused_request',
      t`model.reasoningTokens is ${reasoningTokens}. Set it to a whole number of at least ${smallestBudget}, or remove it.`,
    );
  }
  if (version < 4.7 && maxTokens !== undefined && reasoningTokens >= maxTokens) {
    throw new ProviderError(
      'refused_request',
      t`model.reasoningTokens (${reasoningTokens}) must be below model.maxTokens (${maxTokens}), which counts the thinking too. Raise model.maxTokens, or lower model.reasoningTokens.`,
    );
  }
}

export function fitClaude(model: ModelSettings, version: number): ModelSettings {
  const fitted = { ...model, reasoningEffort: version < 4.6 ? undefined : model.reasoningEffort };
  // Anthropic's API demands a limit, and without one Bedrock is reported to stop at 4,096.
  fitted.maxTokens ??= version < 3.7 ? 4000 : 16_000 + (version < 4.7 ? (model.reasoningTokens ?? 0) : 0);
  const takesSampling = version < 4.7 && thinkingMode(fitted, version) === undefined;
  return takesSampling ? fitted : { ...fitted, temperature: undefined, topP: undefined };
}

/** From 4.7 on a budget is refused, and only asks the model to think. 4.6 takes both forms. */
function thinkingMode(
  { reasoningTokens, reasoningEffort }: ModelSettings,
  version: number,
): 'budget' | 'adaptive' | undefined {
  if (reasoningEffort) return reasoningEffort === 'none' ? undefined : 'adaptive';
  if (!reasoningTokens || version < 3.7) return undefined;
  return version < 4.7 ? 'budget' : 'adaptive';
}

export interface ThinkingPlan {
  /** `thinking` and `output_config`, which both services spell alike. */
  fields?: JsonObject;
  messages: Message[];
  /** The nearest choice that the model takes. The loop enforces the rest. */
  toolChoice: ToolChoice;
}

export function planThinking({ model, messages, toolChoice }: ModelRequest, version: number): ThinkingPlan {
  const { reasoningTokens = 0, reasoningEffort: effort } = model;
  const mode = thinkingMode(model, version);
  // After Claude 5, a forced call is refused or not known to work.
  const canBeForced = !mode && version < 5.1;
  const rest = { messages, toolChoice: canBeForced || toolChoice === 'none' ? toolChoice : 'auto' };
  if (effort === 'none') return { ...rest, fields: { thinking: { type: 'disabled' } } };
  if (mode === 'adaptive') {
    // Without a summary there is nothing to show, and nothing arrives for as long as the model thinks.
    const thinking = { type: 'adaptive', display: 'summarized' };
    return { ...rest, fields: { thinking, ...(effort && { output_config: { effort } }) } };
  }
  if (!mode) return rest;
  // With a budget, a turn must begin with its reasoning. One that another model began is finished without any.
  const question = messages.findLastIndex(
    ({ role, content }) => role === 'user' && !content.some((block) => 'toolResult' in block),
  );
  const opening = messages[question + 1]?.content.find(isSigned);
  if (opening || !messages[question + 1]) {
    return { ...rest, fields: { thinking: { type: 'enabled', budget_tokens: reasoningTokens } } };
  }
  return { ...rest, messages: messages.map((message, at) => (at > question ? withoutReasoning(message) : message)) };
}

function withoutReasoning({ role, content }: Message): Message {
  return { role, content: content.filter((block) => !('reasoningContent' in block)) };
}
