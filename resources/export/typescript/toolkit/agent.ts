/** An agent that keeps to the limits and the tool choice in settings.ts. */
import * as strands from '@strands-agents/sdk';
import { settings } from '../settings.ts';

export class LimitedAgent extends strands.Agent {
  constructor(config: strands.AgentConfig) {
    super(config);
    let isFirstReply = true;
    this.addMiddleware(strands.InvokeModelStage.Input, (request) => {
      isFirstReply = !request.messages.at(-1)?.content.some((block) => block.type === 'toolResultBlock');
      const toolChoice = request.toolChoice ?? (isFirstReply ? settings.firstChoice : undefined);
      return { ...request, messages: joinSameRoles(request.messages), toolChoice };
    });
    this.addHook(strands.BeforeToolCallEvent, (event) => {
      if (isFirstReply && settings.firstTool && event.toolUse.name !== settings.firstTool)
        event.cancel = `Only ${settings.firstTool} may be called in the first reply.`;
    });
  }

  override stream(args: strands.InvokeArgs, options?: strands.InvokeOptions): ReturnType<strands.Agent['stream']> {
    const given = Object.entries(options?.limits ?? {}).filter(([, value]) => value !== undefined);
    return super.stream(args, { ...options, limits: { ...settings.turnLimits, ...Object.fromEntries(given) } });
  }
}

/** A turn can end in results, in an error or in a blank reply. The next question joins it, since Bedrock has roles take turns. */
function joinSameRoles(messages: readonly strands.Message[]): strands.Message[] {
  const joined: strands.Message[] = [];
  for (const { role, content } of messages) {
    if (content.every((block) => block.type === 'textBlock' && !block.text.trim())) continue;
    const earlier = joined.at(-1)?.role === role ? joined.pop() : undefined;
    joined.push(new strands.Message({ role, content: [...(earlier?.content ?? []), ...content] }));
  }
  return joined;
}
