import { t } from '../../core/l10n';
import type { ModelSettings } from '../../core/model';
import { Failed } from './failed';
import { familyOf } from './families';
import type { WireMessage } from './history';

const smallestBudget = 1024;

/** Throws if Bedrock would refuse `model.reasoningTokens`. */
export function checkThinking({ id = '', reasoningTokens, maxTokens }: ModelSettings): void {
  if (reasoningTokens === undefined) return;
  if (!familyOf(id).budgetedThinking) {
    throw new Failed(
      'refused_request',
      t`model.reasoningTokens is for Claude 3.7 and later, and ${id} does not name one of those. Remove the setting from the agent file, or change model.id.`,
    );
  }
  if (!Number.isInteger(reasoningTokens) || reasoningTokens < smallestBudget) {
    throw new Failed(
      'refused_request',
      t`model.reasoningTokens is ${reasoningTokens}. Set it to a whole number of at least ${smallestBudget}, or remove it.`,
    );
  }
  if (maxTokens !== undefined && reasoningTokens >= maxTokens) {
    throw new Failed(
      'refused_request',
      t`model.reasoningTokens (${reasoningTokens}) must be below model.maxTokens (${maxTokens}), which counts the thinking too. Raise model.maxTokens, or lower model.reasoningTokens.`,
    );
  }
}

/**
 * Claude can think in a turn only if the turn began with its reasoning. One that was begun by another model, or whose
 * start was trimmed away, is finished without thinking, and so without whatever reasoning is left in it.
 */
export function fitThinking(messages: WireMessage[]): { messages: WireMessage[]; thinks: boolean } {
  const prompt = messages.findLastIndex(
    ({ role, content }) => role === 'user' && !content.some((block) => 'toolResult' in block),
  );
  const opening = messages[prompt + 1]?.content[0];
  if (!opening || 'reasoningContent' in opening) return { messages, thinks: true };
  return {
    messages: messages.map((message, index) => (index > prompt ? withoutReasoning(message) : message)),
    thinks: false,
  };
}

function withoutReasoning({ role, content }: WireMessage): WireMessage {
  return { role, content: content.filter((block) => !('reasoningContent' in block)) };
}
