/** Joins the tools to a Strands agent. */
import * as strands from '@strands-agents/sdk';
import { Timeout } from '../db.ts';
import { settings } from '../settings.ts';
import { type Approver, admit } from './checks.ts';
import { withinLimits } from './results.ts';
import { count, didYouMean, messageOf, shorten } from './text.ts';
import { afterFailure, Call, type Context, mayBeRounded, Refusal, type Tool } from './tool.ts';

export function addTools(agent: strands.Agent, tools: Tool[], given: Context | undefined, approve: Approver): void {
  const context = checked({ ...given });
  const offered = tools.filter((tool) => tool.enabled !== false);
  const names = offered.map((tool) => tool.name);
  const others = names.length > 0 ? `The available tools are: ${names.join(', ')}.` : 'No tool is available.';
  let isFirstReply = true;
  agent.toolRegistry.add(offered.map((tool) => new CheckedTool(tool, context, approve)));

  agent.addMiddleware(strands.InvokeModelStage.Input, (request) => {
    isFirstReply = !request.messages.at(-1)?.content.some((block) => block.type === 'toolResultBlock');
    const toolChoice = request.toolChoice ?? (isFirstReply ? settings.firstChoice : undefined);
    return {
      ...request,
      messages: alternating(request.messages),
      toolSpecs: settings.useTools ? request.toolSpecs : [],
      toolChoice,
    };
  });

  agent.addHook(strands.BeforeToolCallEvent, (event) => {
    const { name } = event.toolUse;
    const { useTools, firstTool = name } = settings;
    if (!event.tool && tools.some((tool) => tool.name === name))
      event.cancel = `The tool ${name} is disabled. ${others}`;
    else if (!event.tool)
      event.cancel = `There is no tool named "${shorten(name, 100)}".${didYouMean(name, names)} ${others}`;
    else if (!useTools) event.cancel = 'No tool may be called now. Answer from what you already know.';
    else if (isFirstReply && name !== firstTool)
      event.cancel = `Only ${firstTool} may be called in the first reply. Call ${name} again if you still need it.`;
  });
}

/** A turn that met a limit ends in results. The next question joins them, since Bedrock has roles take turns. */
function alternating(messages: readonly strands.Message[]): strands.Message[] {
  const joined: strands.Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1)?.role === message.role ? joined.pop() : undefined;
    joined.push(
      last ? new strands.Message({ role: last.role, content: [...last.content, ...message.content] }) : message,
    );
  }
  return joined;
}

function checked(context: Context): Context {
  const missing = settings.requiredContext.filter(
    (name) => !Object.hasOwn(context, name) || context[name] === undefined,
  );
  if (missing.length > 0)
    throw new Error(`The context lacks ${missing.join(', ')}. Give createAgent the values of whoever is asking.`);
  const rounded = Object.keys(context).find((name) => mayBeRounded(context[name]));
  if (rounded) throw new Error(`The context's ${rounded} is too large for a number. Give it as a bigint.`);
  return context;
}

class CheckedTool extends strands.Tool {
  readonly name: string;
  readonly description: string;
  readonly toolSpec: strands.ToolSpec;
  private readonly run: (input: unknown) => Promise<['success' | 'error', string]>;

  constructor(tool: Tool, context: Context, approve: Approver) {
    super();
    this.name = tool.name;
    this.description = tool.description;
    const inputSchema = (tool.offeredInput ?? tool.input) as strands.JSONSchema;
    this.toolSpec = { name: tool.name, description: tool.description, inputSchema };
    this.run = (input) => resultOf(new Call(tool, input, context), approve);
  }

  // biome-ignore lint/correctness/useYield: a result comes whole, with no progress before it
  async *stream({ toolUse: { toolUseId, input } }: strands.ToolContext): strands.ToolStreamGenerator {
    const [status, text] = await this.run(input);
    const content = [new strands.TextBlock(text.trim() ? text : '(no output)')];
    return new strands.ToolResultBlock({ toolUseId, status, content });
  }
}

/** Every failure goes back to the model as a result. */
async function resultOf(call: Call, approve: Approver): Promise<['success' | 'error', string]> {
  const { tool } = call;
  try {
    await admit(call, approve);
    return ['success', await tool.run(call)];
  } catch (error) {
    if (error instanceof Refusal) return ['error', call.hide(error.message)];
    if (error instanceof Timeout) {
      const late = `${tool.name} took longer than the limit of ${count(settings.toolSeconds, 'second')}`;
      return ['error', `${late} and was stopped. ${afterFailure(tool)} Ask for less.`];
    }
    const cause = call.hide(messageOf(error)).replace(/\.$/, '');
    return ['error', withinLimits([`${tool.name} failed: ${cause}. ${afterFailure(tool)}`])];
  }
}
