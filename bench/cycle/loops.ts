/** One loop in a process of its own. It is sent a number of cycles, and replies with the milliseconds they took. */
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent as HttpAgent } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  BedrockRuntimeClient,
  type ContentBlock,
  ConverseStreamCommand,
  type Message,
} from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { parse, stringify } from 'yaml';
import { openAgent } from '../../src/compose';

/** Asks one question, and resolves to how many replies it took. */
type Loop = (question: string) => Promise<number>;

const gym = parse(readFileSync('resources/examples/gym/gimnasio.agent.yaml', 'utf8'));
const [{ name, description, input }] = gym.tools;
const modelId: string = gym.model.id;
/** Only Spotter runs SQL. The others are given the answer. */
const lookUp = (): string => 'Rutina: Hipertrofia push/pull/legs. Nivel: intermedio. Duración: 8 semanas.';
const peers = () => import(pathToFileURL(resolve('.cache', 'bench', 'peers.mjs')).href);

function bareLoop(client: BedrockRuntimeClient): Loop {
  const toolConfig = { tools: [{ toolSpec: { name, description, inputSchema: { json: input } } }] };
  return async (question) => {
    const messages: Message[] = [{ role: 'user', content: [{ text: question }] }];
    for (let replies = 1; ; replies++) {
      const { stream = [] } = await client.send(
        new ConverseStreamCommand({ modelId, system: [{ text: gym.system }], messages, toolConfig }),
      );
      let [toolUseId, json] = ['', ''];
      for await (const { contentBlockStart, contentBlockDelta } of stream) {
        toolUseId ||= contentBlockStart?.start?.toolUse?.toolUseId ?? '';
        json += contentBlockDelta?.delta?.toolUse?.input ?? '';
      }
      if (!toolUseId) return replies;
      const result: ContentBlock = { toolResult: { toolUseId, content: [{ text: lookUp() }] } };
      messages.push(
        { role: 'assistant', content: [{ toolUse: { toolUseId, name, input: JSON.parse(json) } }] },
        { role: 'user', content: [result] },
      );
    }
  };
}

const loops: Record<string, () => Promise<Loop>> = {
  bare: async () => bareLoop(new BedrockRuntimeClient({})),
  keptAlive: async () =>
    bareLoop(
      new BedrockRuntimeClient({
        requestHandler: new NodeHttpHandler({ httpAgent: new HttpAgent({ keepAlive: true }) }),
      }),
    ),
  async spotter() {
    const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    cpSync('resources/examples/gym/gimnasio.sql', join(folder, 'gimnasio.sql'));
    const file = join(folder, 'bench.agent.yaml');
    writeFileSync(file, stringify({ ...gym, tools: [gym.tools[0]], limits: { modelCalls: 1000 } }));
    const { controller } = openAgent(file, { kind: 'cli', root: resolve('.') });
    return async (text) => {
      const branch = await controller.run({ kind: 'ask', text });
      return (await controller.open(branch)).tree.path(branch).filter(({ type }) => type === 'reply').length;
    };
  },
  async strands() {
    const { strands, z } = await peers();
    const model = new strands.BedrockModel({ modelId });
    const tools = [
      strands.tool({ name, description, inputSchema: z.object({ rutina_id: z.string() }), callback: lookUp }),
    ];
    return async (question) => {
      const conversationManager = new strands.NullConversationManager();
      const agent = new strands.Agent({ model, tools, systemPrompt: gym.system, printer: false, conversationManager });
      await agent.invoke(question);
      return agent.messages.length / 2;
    };
  },
  async vercel() {
    const { ai, bedrock, z } = await peers();
    const model = bedrock.createAmazonBedrock({ baseURL: process.env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME })(modelId);
    const tools = {
      [name]: ai.tool({ description, inputSchema: z.object({ rutina_id: z.string() }), execute: lookUp }),
    };
    return async (prompt) => {
      const result = ai.streamText({ model, tools, system: gym.system, prompt, stopWhen: ai.stepCountIs(1000) });
      await result.consumeStream();
      return (await result.steps).length;
    };
  },
};

const made = loops[process.argv[2] ?? '']?.();
process.on('disconnect', () => process.exit());
process.on('message', async (cycles: number) => {
  const loop = await made;
  const began = performance.now();
  const replies = await loop?.(String(cycles));
  if (replies !== cycles) throw new Error(`${process.argv[2]} made ${replies} model calls, not ${cycles}.`);
  process.send?.(performance.now() - began);
});
