import type { Call } from '../../../core/log/calls';
import { answered, type Ending } from '../../../core/log/endings';
import type { Reply } from '../../../core/log/events';
import { textOf, toolUsesOf } from '../../../core/log/messages';
import type { Setup } from '../../../core/log/setup';
import type { ModelStep } from '../../../core/log/turns';
import { endingAfter } from '../../../core/loop/replies';
import { legalMessages } from '../../../core/loop/request';
import { withChoice } from '../../../core/model-names';
import type { ModelRequest, RawBlock, RawReply } from '../../../core/ports/model';
import type { ProgramRequest } from '../../../core/ports/program';
import type { Effects } from '../../../core/ports/tool-host';
import { argumentsToGive } from './call-arguments';

/** The setup that a request shows. A model that was chosen keeps the program's temperature and limits. */
export function setupOfRequest(
  { model, system, tools, toolChoice }: ProgramRequest,
  own: Setup,
  effects: Effects,
): Setup {
  return {
    ...own,
    ...(system && { system }),
    model: own.model.provider === 'program' ? model : { ...withChoice(model, own.model), ...own.model },
    toolChoice,
    tools: tools.map((tool) => ({ kind: 'program', ...tool, enabled: true, approval: 'never', effects })),
  };
}

/** A program's request, made legal for one of Spotter's providers. */
export function requestFor(
  { model }: Setup,
  { outputSchema, messages, tools, toolChoice, ...request }: ProgramRequest,
): ModelRequest {
  const shape =
    outputSchema && `Give your final answer as JSON alone, to this JSON Schema: ${JSON.stringify(outputSchema)}`;
  const system = [request.system, shape].filter(Boolean).join('\n\n');
  const opening = { model, ...(system && { system }), tools, toolChoice };
  const first = messages[0]?.role === 'user' ? [] : [{ role: 'user' as const, content: [{ text: '(Begin.)' }] }];
  const entries = [...first, ...messages].map((message) => ({ message, source: '', turn: '' }));
  return { ...opening, messages: legalMessages(entries, opening) };
}

/** A step's reply for the program, with any arguments that the user changed. */
export function replyToGive({ event, calls }: ModelStep): RawReply {
  let at = -1;
  const blocks = event.content.map((block): RawBlock => {
    if (!('toolUse' in block)) return block;
    const call: Call = calls[++at]?.call ?? block.toolUse;
    return { toolCall: { id: call.toolUseId, name: call.name, json: argumentsToGive(call, event.written?.[at]) } };
  });
  return { blocks, stopReason: event.stopReason, usage: event.usage };
}

/** How a reply ends its turn. A reply with calls ends none, since the program decides what to do with them. */
export function endingOfReply(reply: Reply): Ending | undefined {
  if (toolUsesOf(reply.content).length > 0) return undefined;
  if (reply.stopReason === 'max_tokens')
    return { type: 'ending', status: 'cut_off', cause: { code: 'program_max_tokens' } };
  const isOpaque = !textOf(reply.content) && reply.content.some((block) => 'opaque' in block);
  return isOpaque || reply.author === 'program' ? answered : endingAfter(reply);
}
