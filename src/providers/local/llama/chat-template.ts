import { Template } from '@huggingface/jinja';
import { isObject, type Json } from '../../../base/json';
import { writtenReply, writtenResult } from '../../shared/written-calls';
import type { LocalRequest, LocalTool, TemplateMessage } from '../protocol';

type Chat = Pick<LocalRequest, 'messages' | 'tools'>;

/** Put into test messages, to find out which parts the template renders. */
const probe = 'spotter_probe';
const question: TemplateMessage = { role: 'user', content: '?' };

/**
 * A model's own chat template. What the template has no place for is written into the messages, in the `<tool_call>`
 * form: SmolLM3's, for one, teaches that form, then drops the calls of the history and shows results as the user's.
 */
export class ChatTemplate {
  private readonly template: Template;
  /** How it takes the list of tools, if at all. */
  private readonly toolForm: ((tool: LocalTool) => unknown) | undefined;
  private readonly shows: Record<'system' | 'calls' | 'results', boolean>;

  constructor(
    source: string,
    private readonly tokens: { bos_token: string; eos_token: string },
  ) {
    this.template = new Template(source);
    const tool = { name: probe, description: '', parameters: { type: 'object', properties: {} } };
    // A template that prints a tool with `| string` expects Python's form, which this engine lacks.
    this.toolForm = [toolDeclaration, (each: LocalTool) => toPython(toolDeclaration(each))].find((form) =>
      this.showsProbe([question], [form(tool)]),
    );
    const call = (name: string): TemplateMessage => ({
      role: 'assistant',
      content: '',
      tool_calls: [{ type: 'function', function: { name, arguments: {} } }],
    });
    const after = (message: TemplateMessage): string => this.renderProbe([question, call('tool'), message]);
    const withResult = after({ role: 'tool', name: 'tool', content: probe });
    this.shows = {
      system: this.showsProbe([{ role: 'system', content: probe }, question]),
      calls: this.showsProbe([question, call(probe)]),
      results: withResult.includes(probe) && withResult !== after({ role: 'user', content: probe }),
    };
  }

  /** The prompt, up to where the model's reply begins. */
  render({ messages, tools }: Chat, thinks: boolean): string {
    const described =
      this.toolForm || tools.length === 0 ? [] : [{ role: 'system' as const, content: describeTools(tools) }];
    const firstTurn = messages.findIndex(({ role }) => role !== 'system');
    const shown = messages.toSpliced(firstTurn, 0, ...described).map((message) => this.toSupportedForm(message));
    return this.run(mergeSameRoles(shown), this.toolForm && tools.map(this.toolForm), thinks);
  }

  private toSupportedForm(message: TemplateMessage): TemplateMessage {
    const { role, content } = message;
    if (role === 'system' && !this.shows.system) return { role: 'user', content };
    if (role === 'tool' && !this.shows.results) return { role: 'user', content: writtenResult(message.name, content) };
    if (role !== 'assistant' || this.shows.calls) return message;
    const calls = (message.tool_calls ?? []).map(({ function: call }) => ({ name: call.name, input: call.arguments }));
    return { role, content: writtenReply(content, calls) };
  }

  private showsProbe(messages: TemplateMessage[], tools?: unknown[]): boolean {
    return this.renderProbe(messages, tools).includes(probe);
  }

  private renderProbe(messages: TemplateMessage[], tools?: unknown[]): string {
    try {
      return this.run(messages, tools, false);
    } catch {
      // A template raises an error for a role that it does not know.
      return '';
    }
  }

  private run(messages: TemplateMessage[], tools: unknown[] | undefined, thinks: boolean): string {
    return this.template.render({
      ...this.tokens,
      messages,
      // SmolLM3's first template, which its ready-made files carry, knows the list only by the second name.
      ...(tools?.length && { tools, xml_tools: tools }),
      enable_thinking: thinks,
      add_generation_prompt: true,
    });
  }
}

function toPython(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(toPython).join(', ')}]`;
  if (isObject(value))
    return `{${Object.entries(value)
      .map((entry) => entry.map(toPython).join(': '))
      .join(', ')}}`;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'string') return String(value ?? 'None');
  return value.includes("'") ? JSON.stringify(value) : `'${JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"')}'`;
}

function toolDeclaration(tool: LocalTool): Json {
  return { type: 'function', function: tool };
}

function describeTools(tools: LocalTool[]): string {
  const example = '<tool_call>\n{"name": <the name>, "arguments": <a JSON object>}\n</tool_call>';
  const list = tools.map((tool) => JSON.stringify(toolDeclaration(tool))).join('\n');
  return `You can call these tools:\n<tools>\n${list}\n</tools>\n\nTo call one, write:\n${example}`;
}

/** Many templates refuse two messages of one role in a row. */
function mergeSameRoles(messages: TemplateMessage[]): TemplateMessage[] {
  const merged: TemplateMessage[] = [];
  for (const message of messages) {
    const last = merged.at(-1);
    if (last?.role !== message.role || message.role === 'tool') merged.push(message);
    else merged.splice(-1, 1, { ...message, content: `${last.content}\n\n${message.content}` });
  }
  return merged;
}
