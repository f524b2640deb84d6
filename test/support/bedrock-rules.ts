/**
 * What Bedrock's Converse API refuses, in its words. These rules come from its documentation and from reported errors,
 * not from the live service. They share no code with the provider, so that they can judge it.
 */

export interface ConverseBlock {
  text?: string;
  toolUse?: { toolUseId?: string; name?: string; input?: unknown };
  toolResult?: { toolUseId?: string; status?: string; content?: { text?: string; json?: unknown }[] };
  reasoningContent?: { reasoningText?: { text?: string; signature?: string }; redactedContent?: string };
}

export interface ConverseInput {
  modelId: string;
  system?: { text?: string }[];
  messages?: { role: string; content: ConverseBlock[] }[];
  inferenceConfig?: { maxTokens?: number; temperature?: number; topP?: number; stopSequences?: string[] };
  toolConfig?: {
    tools?: { toolSpec: { name?: string; description?: string; inputSchema?: { json?: Record<string, unknown> } } }[];
    toolChoice?: { auto?: object; any?: object; tool?: { name?: string } };
  };
}

const fromModel = 'The model returned the following errors:';
const legalName = /^[a-zA-Z0-9_-]{1,64}$/;

/** The text of the ValidationException that this request would get, or undefined if it is legal. */
export function bedrockRefusal(input: ConverseInput, { streaming = false } = {}): string | undefined {
  for (const rules of [modelRules, toolRules, orderRules, blockRules, pairingRules]) {
    for (const refusal of rules(input)) return refusal;
  }
  if (streaming && input.toolConfig && isOneOf(input, 'meta.llama3', 'mistral.mistral-large-24', 'writer.palmyra')) {
    return "This model doesn't support tool use in streaming mode.";
  }
  return undefined;
}

function* modelRules(input: ConverseInput): Iterable<string> {
  const { modelId, inferenceConfig: { temperature, topP } = {} } = input;
  if (!/^arn:aws[a-z-]*:bedrock:|^[a-z0-9-]+\.[a-z0-9.:-]+$/.test(modelId)) {
    yield 'The provided model identifier is invalid.';
  }
  if (/^(anthropic\.claude-(haiku|sonnet|opus)-|deepseek\.r1|meta\.llama4|amazon\.nova-2)/.test(modelId)) {
    yield `Invocation of model ID ${modelId} with on-demand throughput isn’t supported. Retry your request with the ID or ARN of an inference profile that contains this model.`;
  }
  if (temperature !== undefined && isOneOf(input, 'claude-opus-5')) {
    yield `${fromModel} \`temperature\` is deprecated for this model.`;
  }
  const takesOne = isOneOf(input, 'haiku-4-5', 'sonnet-4-5', 'opus-4-5', 'sonnet-4-6');
  if (takesOne && temperature !== undefined && topP !== undefined) {
    yield `${fromModel} \`temperature\` and \`top_p\` cannot both be specified for this model. Please use only one.`;
  }
  if (input.system?.some(({ text }) => !text?.trim())) {
    yield `${fromModel} system: text content blocks must contain non-whitespace text`;
  }
}

function* toolRules(input: ConverseInput): Iterable<string> {
  if (!input.toolConfig) {
    const blocks = (input.messages ?? []).flatMap((message) => message.content);
    if (blocks.some((block) => block.toolUse || block.toolResult)) {
      yield 'The toolConfig field must be defined when using toolUse and toolResult content blocks.';
    }
    return;
  }
  const { tools = [], toolChoice } = input.toolConfig;
  if (tools.length === 0) yield tooShort('toolConfig.tools');
  for (const [index, { toolSpec }] of tools.entries()) {
    const at = `toolConfig.tools.${index + 1}.member.toolSpec`;
    const schema = toolSpec.inputSchema?.json ?? {};
    if (!legalName.test(toolSpec.name ?? '')) yield illegalName(`${at}.name`);
    if (toolSpec.description === '') yield tooShort(`${at}.description`);
    if (schema.type !== 'object') {
      yield `The value at toolConfig.tools.${index}.toolSpec.inputSchema.json.type must be one of the following: object.`;
    }
    if (isOneOf(input, 'anthropic.') && (schema.oneOf || schema.anyOf || schema.allOf)) {
      yield `${fromModel} tools.${index}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`;
    }
  }
  if (!toolChoice) return;
  const [kind, ...others] = Object.keys(toolChoice);
  if (!kind || others.length > 0 || !['auto', 'any', 'tool'].includes(kind)) {
    yield 'The ToolChoice object at toolConfig.toolChoice must set one of the following keys: auto, any, tool.';
  }
  if (kind === 'auto') return;
  if (isOneOf(input, 'claude-opus-5-5')) {
    yield `${fromModel} tool_choice: type "tool" and "any" are not supported for this model.`;
  }
  if (!isOneOf(input, 'anthropic.', 'amazon.nova') && !(kind === 'any' && isOneOf(input, 'mistral-large'))) {
    yield `This model doesn't support the toolConfig.toolChoice.${kind} field. Remove toolConfig.toolChoice.${kind} and try again.`;
  }
  if (toolChoice.tool && !tools.some(({ toolSpec }) => toolSpec.name === toolChoice.tool?.name)) {
    yield `${fromModel} Tool '${toolChoice.tool.name}' not found in provided tools`;
  }
}

/** Some models are reported to forgive these two. None is known to need them broken. */
function* orderRules({ messages = [] }: ConverseInput): Iterable<string> {
  if (messages[0]?.role !== 'user') {
    yield 'A conversation must start with a user message. Try again with a conversation that starts with a user message.';
  }
  if (messages.some((message, index) => message.role === messages[index - 1]?.role)) {
    yield 'A conversation must alternate between user and assistant roles. Make sure the conversation alternates between user and assistant roles and try again.';
  }
}

function* blockRules(input: ConverseInput): Iterable<string> {
  for (const [index, { role, content }] of (input.messages ?? []).entries()) {
    if (content.length === 0) {
      yield `The content field in the Message object at messages.${index} is empty. Add a ContentBlock object to the content field and try again.`;
    }
    for (const [place, { text, toolUse, toolResult, reasoningContent }] of content.entries()) {
      const at = `messages.${index}.content.${place}`;
      if (text !== undefined) yield* textRules(text, at);
      if (toolUse) yield* callRules(toolUse, at);
      if (toolResult) yield* resultRules(toolResult, at, input);
      if (reasoningContent && role === 'user') {
        yield 'User messages cannot contain reasoning content. Please remove the reasoning content and try again.';
      }
      const unsigned = reasoningContent?.reasoningText && !reasoningContent.reasoningText.signature;
      if (unsigned && isOneOf(input, 'anthropic.')) yield `${fromModel} ${at}.thinking.signature: Field required`;
    }
  }
}

function* textRules(text: string, at: string): Iterable<string> {
  if (text === '') {
    yield `The text field in the ContentBlock object at ${at} is blank. Add text to the text field, and try again.`;
  }
  if (!text.trim()) yield `${fromModel} messages: text content blocks must contain non-whitespace text`;
}

function* callRules(call: NonNullable<ConverseBlock['toolUse']>, at: string): Iterable<string> {
  if (!legalName.test(call.name ?? '')) yield illegalName(`${at}.toolUse.name`);
  if (!legalName.test(call.toolUseId ?? '')) yield illegalName(`${at}.toolUse.toolUseId`);
  if (call.input === undefined || call.input === null) yield `The value at ${at}.toolUse.input is empty.`;
  if (!isJsonObject(call.input)) yield notAnObject(`${at}.toolUse.input`);
}

function* resultRules(
  { status, content = [] }: NonNullable<ConverseBlock['toolResult']>,
  at: string,
  input: ConverseInput,
): Iterable<string> {
  if (status === 'error' && content.every(({ text, json }) => !text && json === undefined)) {
    yield `The content field at ${at}.toolResult cannot be empty when status value is error.`;
  }
  if (status && isOneOf(input, 'writer.palmyra')) {
    yield "This model doesn't support the status field. Remove status and try again.";
  }
  for (const [part, { text, json }] of content.entries()) {
    if (text !== undefined) yield* textRules(text, `${at}.toolResult.content.${part}`);
    if (json !== undefined && !isJsonObject(json)) yield notAnObject(`${at}.toolResult.content.${part}.json`);
  }
}

function* pairingRules(input: ConverseInput): Iterable<string> {
  const messages = input.messages ?? [];
  // One past the end, so that calls in the last message count as unanswered.
  for (let index = 0; index <= messages.length; index++) {
    const content = messages[index]?.content ?? [];
    const calls = (messages[index - 1]?.content ?? []).flatMap(({ toolUse }) => (toolUse ? [toolUse.toolUseId] : []));
    const results = content.flatMap(({ toolResult }) => (toolResult ? [toolResult.toolUseId] : []));
    const repeated = calls.filter((id, place) => calls.indexOf(id) !== place);
    const unanswered = calls.filter((id) => !results.includes(id));
    if (repeated.length > 0) {
      yield `The toolUse blocks at messages.${index - 1}.content contain duplicate Ids: ${repeated.join(', ')}`;
    }
    if (results.length > calls.length) {
      yield `The number of toolResult blocks at messages.${index}.content exceeds the number of toolUse blocks of previous turn.`;
    }
    if (unanswered.length > 0) {
      yield `Expected toolResult blocks at messages.${index}.content for the following Ids: ${unanswered.join(', ')}`;
    }
    if (results.length > 0 && content.length > results.length && isOneOf(input, 'meta.llama', 'mistral.')) {
      yield 'Conversation blocks and tool result blocks cannot be provided in the same turn.';
    }
    if (content.slice(0, results.length).some((block) => !block.toolResult)) {
      yield `${fromModel} messages.${index}: Did not find ${results.length} \`tool_result\` block(s) at the beginning of this message.`;
    }
  }
}

function isOneOf({ modelId }: ConverseInput, ...models: string[]): boolean {
  return models.some((model) => modelId.includes(model));
}

function isJsonObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function notAnObject(at: string): string {
  return `The format of the value at ${at} is invalid. Provide a json object for the field and try again.`;
}

function illegalName(at: string): string {
  return constraint(at, 'satisfy regular expression pattern: [a-zA-Z0-9_-]+');
}

function tooShort(at: string): string {
  return constraint(at, 'have length greater than or equal to 1');
}

function constraint(at: string, rule: string): string {
  return `1 validation error detected: Value at '${at}' failed to satisfy constraint: Member must ${rule}`;
}
