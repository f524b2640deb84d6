import { counted, formatNumber, t } from '../base/l10n';
import type { Cause, Discard, Ending } from '../core/log/endings';
import type { Reply } from '../core/log/events';
import { divergenceText, exitText } from './program-words';

/** What happened and what to do next. Undefined for a turn that was answered. */
export function endingText(ending: Ending | undefined): string | undefined {
  if (!ending?.cause) return ending?.status === 'cancelled' ? t`Stopped.` : ending?.message;
  const [what, nextStep] = causeText(ending.cause);
  return [what, ending.leftCalls && t`None of its tool calls was run.`, nextStep].filter(Boolean).join(' ');
}

function causeText(cause: Cause): [what: string, nextStep?: string] {
  switch (cause.code) {
    case 'max_tokens':
      if (cause.limit && !cause.isDefault) {
        return [
          t`The reply was cut at the limit of ${cause.limit} tokens.`,
          t`Raise model.maxTokens in the agent file, then retry.`,
        ];
      }
      return [
        cause.limit
          ? t`The reply was cut at ${cause.limit} tokens, which is Spotter's limit when the agent file sets none.`
          : t`The reply was cut at the service's own limit, since the agent file sets none.`,
        t`Set model.maxTokens in the agent file, then retry.`,
      ];
    case 'window_full':
      return [
        t`The reply was cut because the conversation fills the model's context window.`,
        t`The next question leaves the oldest turns out, or you can start a new conversation.`,
      ];
    case 'guardrail':
      return [t`A guardrail blocked the reply.`, t`Ask in other words, or review the guardrail.`];
    case 'content_filter':
      return [t`The provider's content filter blocked the reply.`, t`Ask in other words.`];
    case 'unknown_stop_reason':
      return [t`The model stopped for an unknown reason (${cause.stopReason}).`, t`Retry, or change the model.`];
    case 'no_answer':
      return [t`The model ended its turn with no answer.`, t`Retry, or ask in other words.`];
    case 'imported_no_answer':
      return [t`The imported reply has no answer. Retry, or ask again.`];
    case 'discarded_replies':
      return [
        t`${cause.count} replies in a row were discarded: ${discardText(cause.last)}. Retry, or change the model.`,
      ];
    case 'turn_tokens':
      return [
        t`The turn has used ${counted(cause.used, 'token')} of its budget of ${formatNumber(cause.limit)}. Continue it, or raise limits.turnTokens in the agent file.`,
      ];
    case 'model_calls':
      return [
        t`The turn reached its limit of ${counted(cause.limit, 'model call')}. Continue it, or raise limits.modelCalls in the agent file.`,
      ];
    case 'program_max_tokens':
      return [t`The reply was cut at its limit of tokens.`, t`Raise that limit in the program.`];
    case 'program_crashed':
      return [t`The program failed (${exitText(cause)}).`, t`Its own output should say why.`];
    case 'program_silent':
      return [
        t`The program neither called its model nor ended in ${cause.seconds} seconds, so it was ended.`,
        t`If it needs longer, raise limits.toolSeconds in the agent file.`,
      ];
    case 'program_diverged':
      return [
        divergenceText(cause),
        cause.how === 'history'
          ? t`Put its saved history back as it was before that run, or have it keep that in its database, then rerun.`
          : t`Rerun an earlier step, or start the program afresh.`,
      ];
    case 'redo_failed':
      return [t`${cause.tool} ended as ${cause.outcome} this time, so the redo stopped there: ${cause.result}`];
    case 'redo_outdated':
      return [
        t`${cause.tool} was given ${cause.value}, which an earlier call's new row no longer has, so the redo stopped there. Ask the agent to go on.`,
      ];
  }
}

export function discardText(discard: Discard): string {
  switch (discard.code) {
    case 'malformed':
      return t`the model's output was malformed (${discard.stopReason})`;
    case 'choice_ignored':
      return discard.tool
        ? t`toolChoice demands a call to ${discard.tool}, and the model made none`
        : t`toolChoice demands a tool call, and the model made none`;
    case 'no_tool_named':
      return t`the model stopped to use a tool, but named none`;
    case 'text':
      return discard.text;
  }
}

/** Whether the model finished its reply, as opposed to being cut off or blocked. */
export function isFinishedReply({ stopReason }: Reply): boolean {
  return ['end_turn', 'tool_use', 'stop_sequence'].includes(stopReason);
}
