/**
 * What Bedrock's Converse API refuses, in its words. These rules come from its documentation and from reported errors,
 * not from the live service. They share no code with the provider, so that they can judge it.
 */
import { createHash } from 'node:crypto';

interface Cacheable {
  cachePoint?: { type?: string; ttl?: string };
}

export interface ConverseBlock extends Cacheable {
  text?: string;
  toolUse?: { toolUseId?: string; name?: string; input?: unknown };
  toolResult?: { toolUseId?: string; status?: string; content?: { text?: string; json?: unknown }[] };
  reasoningContent?: { reasoningText?: { text?: string; signature?: string }; redactedContent?: string };
}

export interface ConverseInput {
  modelId: string;
  system?: ({ text?: string } & Cacheable)[];
  messages?: { role: string; content: ConverseBlock[] }[];
  inferenceConfig?: { maxTokens?: number; temperature?: number; topP?: number; stopSequences?: string[] };
  toolConfig?: {
    tools?: ({
      toolSpec?: { name?: string; description?: string; inputSchema?: { json?: Record<string, unknown> } };
    } & Cacheable)[];
    toolChoice?: { auto?: object; any?: object; tool?: { name?: string } };
  };
  guardrailConfig?: { guardrailIdentifier?: string; guardrailVersion?: string };
  additionalModelRequestFields?: { thinking?: { type?: string; budget_tokens?: number } };
}

const fromModel = 'The model returned the following errors:';
const legalName = /^[a-zA-Z0-9_-]{1,64}$/;

/** The text of the ValidationException that this request would get, or undefined if it is legal. */
export function bedrockRefusal(input: ConverseInput, { streaming = false } = {}): string | undefined {
  for (const rules of [
    modelRules,
    toolRules,
    orderRules,
    blockRules,
    pairingRules,
    cacheRules,
    thinkingRules,
    signatureRules,
    guardrailRules,
  ]) {
    for (const refusal of rules(input)) return refusal;
  }
  if (streaming && input.toolConfig && isOneOf(input, 'meta.llama3', 'mistral.mistral-large-24', 'writer.palmyra')) {
    return "This model doesn't support tool use in streaming mode.";
  }
  return undefined;
}

/** A signature that holds only after exactly this prompt, these tools and these messages, as Haiku 5.5 gives. Other signatures are not checked. */
export function signatureAfter({ system = [], toolConfig, messages = [] }: ConverseInput): string {
  const lists: Cacheable[][] = [system, toolConfig?.tools ?? [], ...messages.map(({ content }) => content)];
  const blocks = lists.map((list) => list.filter((block) => !block.cachePoint));
  return `bound:${createHash('sha256').update(JSON.stringify(blocks)).digest('base64')}`;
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
  if (input.system?.some(({ text, cachePoint }) => !cachePoint && !text?.trim())) {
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
  for (const [index, { toolSpec = {}, cachePoint }] of tools.entries()) {
    if (cachePoint) continue;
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
  if (toolChoice.tool && !tools.some(({ toolSpec }) => toolSpec?.name === toolChoice.tool?.name)) {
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

function* cacheRules(input: ConverseInput): Iterable<string> {
  const lists: [string, Cacheable[]][] = [
    ['toolConfig/tools', input.toolConfig?.tools ?? []],
    ['system', input.system ?? []],
    ...(input.messages ?? []).map(({ content }, index): [string, Cacheable[]] => [
      `messages/${index}/content`,
      content,
    ]),
  ];
  const early = isOneOf(input, 'claude-3-haiku', 'claude-3-sonnet', 'claude-3-opus', 'claude-3-5-sonnet-20240620');
  let points = 0;
  for (const [at, list] of lists) {
    for (const [place, entry] of list.entries()) {
      if (!entry.cachePoint) continue;
      points++;
      if (early || !isOneOf(input, 'anthropic.', 'amazon.nova')) {
        yield 'You invoked an unsupported model or your request did not allow prompt caching.';
      }
      if (Object.keys(entry).length > 1 || (at === 'toolConfig/tools' && isOneOf(input, 'amazon.nova'))) {
        yield `Malformed input request: #/${at}/${place}: extraneous key [cachePoint] is not permitted`;
      }
      if (place === 0 || list[place - 1]?.cachePoint)
        yield `There is nothing available to cache before ${at}/${place}.`;
      const { type, ttl = '5m' } = entry.cachePoint;
      if (type !== 'default') yield constraint(`${at}/${place}.cachePoint.type`, 'satisfy enum value set: [default]');
      if (!['5m', '1h'].includes(ttl))
        yield constraint(`${at}/${place}.cachePoint.ttl`, 'satisfy enum value set: [5m, 1h]');
    }
  }
  if (points > 4) yield `${fromModel} A maximum of 4 blocks with cache_control may be provided. Found ${points}.`;
}

function* thinkingRules(input: ConverseInput): Iterable<string> {
  const { messages = [], inferenceConfig: { maxTokens = Infinity, temperature = 1, topP = 1 } = {} } = input;
  const thinking = input.additionalModelRequestFields?.thinking;
  if (thinking?.type !== 'enabled') return;
  const { budget_tokens: budget = 0 } = thinking;
  if (!/anthropic\.claude-(3-7|[a-z]+-\d)/.test(input.modelId)) {
    yield 'Malformed input request: #: extraneous key [thinking] is not permitted';
  }
  if (/claude-[a-z]+-5/.test(input.modelId))
    yield `${fromModel} "thinking.type.enabled" is not supported for this model.`;
  if (budget < 1024) yield `${fromModel} thinking.enabled.budget_tokens: Input should be greater than or equal to 1024`;
  if (budget >= maxTokens) yield `${fromModel} \`max_tokens\` must be greater than \`thinking.budget_tokens\`.`;
  if (temperature !== 1) yield `${fromModel} \`temperature\` may only be set to 1 when thinking is enabled.`;
  if (topP < 0.95) yield `${fromModel} \`top_p\` must be at least 0.95 or unset when thinking is enabled.`;
  if (input.toolConfig?.toolChoice && !input.toolConfig.toolChoice.auto) {
    yield `${fromModel} Thinking may not be enabled when tool_choice forces tool use.`;
  }
  if (messages.at(-1)?.role === 'assistant') yield `${fromModel} A reply cannot be prefilled when thinking is enabled.`;
  let afterTurnStart = messages.length;
  while (messages[afterTurnStart - 1]?.content.some((block) => block.toolResult)) afterTurnStart -= 2;
  if (afterTurnStart < messages.length && !messages[afterTurnStart]?.content[0]?.reasoningContent) {
    yield `${fromModel} messages.${afterTurnStart}.content.0.type: When \`thinking\` is enabled, a final \`assistant\` message must start with a thinking block.`;
  }
}

function* signatureRules(input: ConverseInput): Iterable<string> {
  const { messages = [] } = input;
  for (const [index, { content }] of messages.entries()) {
    for (const [place, { reasoningContent }] of content.entries()) {
      const signature = reasoningContent?.reasoningText?.signature;
      if (
        signature?.startsWith('bound:') &&
        signature !== signatureAfter({ ...input, messages: messages.slice(0, index) })
      ) {
        yield `${fromModel} messages.${index}.content.${place}: Invalid \`signature\` in \`thinking\` block`;
      }
    }
  }
}

function* guardrailRules({ guardrailConfig }: ConverseInput): Iterable<string> {
  if (!guardrailConfig) return;
  const { guardrailIdentifier = '', guardrailVersion = '' } = guardrailConfig;
  if (!/^(arn:aws[a-z-]*:bedrock:[a-z0-9-]+:\d{12}:guardrail\/)?[a-z0-9]+$/.test(guardrailIdentifier)) {
    yield 'The provided guardrail identifier is invalid.';
  }
  if (!/^([1-9]\d{0,7}|DRAFT)$/.test(guardrailVersion)) {
    yield constraint(
      'guardrailConfig.guardrailVersion',
      'satisfy regular expression pattern: ([1-9][0-9]{0,7})|(DRAFT)',
    );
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
