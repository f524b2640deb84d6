/**
 * What chat-completions servers refuse, as far as their documentation and reported errors say. These rules share no
 * code with the provider, so that they can judge it.
 */

export interface ChatMessage {
  role?: string;
  content?: unknown;
  tool_call_id?: string;
  reasoning_content?: string;
  tool_calls?: {
    id?: string;
    type?: string;
    function?: { name?: string; arguments?: unknown };
    extra_content?: { google?: { thought_signature?: string } };
  }[];
}

export interface ChatBody {
  model?: string;
  messages?: ChatMessage[];
  tools?: { type?: string; function?: { name?: string; description?: string; parameters?: Record<string, unknown> } }[];
  tool_choice?: string | { function?: { name?: string } };
  max_tokens?: number;
  max_completion_tokens?: number;
  temperature?: number;
  top_p?: number;
  stop?: string[];
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
}

const legalName = /^[a-zA-Z0-9_-]{1,64}$/;
const messageFields = ['role', 'content', 'name', 'tool_calls', 'tool_call_id'];

/** The text of the 400 that this request would get, or undefined if it is legal. */
export function openAiRefusal(body: ChatBody): string | undefined {
  for (const rules of [settingRules, toolRules, messageRules, pairingRules, mistralRules, reasoningRules]) {
    for (const refusal of rules(body)) return refusal;
  }
  return undefined;
}

function* settingRules(body: ChatBody): Iterable<string> {
  if (!body.model) yield 'You must provide a model parameter.';
  if (body.stream_options && !body.stream) yield "'stream_options' is only allowed when 'stream' is enabled.";
  if (body.max_tokens !== undefined && body.max_completion_tokens !== undefined) {
    yield "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.";
  }
  if (body.max_tokens !== undefined && ['o1', 'o3', 'o4', 'gpt-5'].some((start) => body.model?.startsWith(start))) {
    yield "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
  }
  if (body.stop && body.stop.length > 4) yield "Invalid 'stop': array too long.";
}

function* toolRules({ tools, tool_choice: choice }: ChatBody): Iterable<string> {
  if (tools?.length === 0) yield "Invalid 'tools': empty array.";
  if (choice && !tools) yield "'tool_choice' is only allowed when 'tools' are specified.";
  const names = (tools ?? []).map((tool) => tool.function?.name);
  if (new Set(names).size < names.length) yield 'Tool names must be unique.';
  if (typeof choice === 'object' && !names.includes(choice.function?.name)) yield "Invalid value for 'tool_choice'.";
  for (const { type, function: { name = '', parameters } = {} } of tools ?? []) {
    if (type !== 'function' || !legalName.test(name)) yield `Invalid tool '${name}'.`;
    if (parameters && (parameters.type !== 'object' || !parameters.properties)) {
      yield `Invalid schema for function '${name}': it must be an object schema with properties.`;
    }
    if (['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((key) => parameters?.[key])) {
      yield `Invalid schema for function '${name}': it must not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`;
    }
  }
}

function* messageRules({ model = '', messages = [] }: ChatBody): Iterable<string> {
  const known = model.startsWith('deepseek') ? [...messageFields, 'reasoning_content'] : messageFields;
  if (!['user', 'tool'].includes(messages.at(-1)?.role ?? '')) yield 'The last message must be from a user or a tool.';
  for (const [index, message] of messages.entries()) {
    const { role = '', content, tool_calls: calls } = message;
    const at = `messages[${index}]`;
    const unknown = Object.keys(message).find((field) => !known.includes(field));
    if (unknown) yield `${at}: property '${unknown}' is unsupported.`;
    if (!['system', 'user', 'assistant', 'tool'].includes(role)) yield `Invalid value for '${at}.role'.`;
    if (role === 'system' && index > 0) yield 'The system message must be at the beginning.';
    if (role !== 'tool' && role === messages[index - 1]?.role) yield `${at}: conversation roles must alternate.`;
    const hasParts = role === 'user' && Array.isArray(content) && content.length > 0;
    if (!calls && !hasParts && (typeof content !== 'string' || !content.trim()))
      yield `Invalid '${at}.content': expected text.`;
    if (calls && (calls.length === 0 || role !== 'assistant')) yield `Invalid '${at}.tool_calls'.`;
    for (const { id = '', type, function: { name = '', arguments: input } = {} } of calls ?? []) {
      if (!id || id.length > 40) yield `Invalid id in '${at}.tool_calls': expected 1 to 40 characters.`;
      if (type !== 'function' || !legalName.test(name)) yield `Invalid function in '${at}.tool_calls'.`;
      if (!isObjectText(input)) yield `Invalid arguments in '${at}.tool_calls': expected a JSON object as a string.`;
    }
  }
}

function* pairingRules({ messages = [] }: ChatBody): Iterable<string> {
  const unanswered =
    "An assistant message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'.";
  let waiting = new Set<string | undefined>();
  for (const { role, tool_call_id: answered, tool_calls: calls = [] } of messages) {
    if (role === 'tool') {
      if (!waiting.delete(answered)) yield "A message with role 'tool' must answer a preceding 'tool_calls'.";
      continue;
    }
    if (waiting.size > 0) yield unanswered;
    waiting = new Set(calls.map(({ id }) => id));
    if (waiting.size < calls.length) yield 'Duplicate tool call id in an assistant message.';
  }
  if (waiting.size > 0) yield unanswered;
}

function* mistralRules({ model = '', messages = [] }: ChatBody): Iterable<string> {
  if (!model.toLowerCase().includes('mistral')) return;
  for (const [index, { role, tool_calls: calls = [] }] of messages.entries()) {
    if (role === 'user' && messages[index - 1]?.role === 'tool') yield "Unexpected role 'user' after role 'tool'";
    for (const { id = '' } of calls) {
      if (id.length !== 9 || /[^a-z0-9]/i.test(id))
        yield `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`;
    }
  }
}

function* reasoningRules({ model = '', messages = [], tools }: ChatBody): Iterable<string> {
  for (const { role, reasoning_content: reasoning, tool_calls: [first] = [] } of messages) {
    if (model.startsWith('deepseek') && tools && role === 'assistant' && reasoning === undefined)
      yield 'The `reasoning_content` in the thinking mode must be passed back to the API.';
    if (model.startsWith('gemini-3') && first && !first.extra_content?.google?.thought_signature)
      yield 'Function call is missing a thought_signature in functionCall parts.';
  }
}

function isObjectText(text: unknown): boolean {
  try {
    return typeof text === 'string' && JSON.stringify(JSON.parse(text)).startsWith('{');
  } catch {
    return false;
  }
}
