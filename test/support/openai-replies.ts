/** What the OpenAI stand-in can be told to answer, and the chunks that each answer becomes. */

/** `cut` drops the connection, `end` ends the response early, `truncate` ends it inside an event, `done` sends [DONE]. */
export type Fault = 'stall' | 'cut' | 'end' | 'truncate' | 'done' | { error: object };

export interface ModelReply {
  text?: string;
  reasoning?: string;
  calls?: { name: string; input: unknown; id?: string }[];
  finishReason?: string;
  /** In the server's terms: `prompt` includes `cached`. */
  usage?: { prompt: number; completion: number; cached?: number };
  /** Sent as they are, in place of all the above. */
  chunks?: object[];
  fault?: Fault;
  /** How many chunks go before the fault. By default, all before the finish reason. */
  faultAt?: number | 'headers';
}

export interface ErrorReply {
  error: { status: number; message: string; type?: string; code?: string };
}

export interface RawReply {
  raw: { status: number; headers: Record<string, string>; body: string | Uint8Array };
}

export type Reply = ModelReply | ErrorReply | RawReply;

export function chunk(delta: object, finishReason: string | null = null): object {
  return { object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finishReason }] };
}

export function frame(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

/** Ends with the finish reason, and then the usage. */
export function streamChunks(reply: ModelReply, newId: () => string): object[] {
  const { text = '', reasoning = '', calls = [], usage = { prompt: 20, completion: 10 } } = reply;
  const counts = {
    prompt_tokens: usage.prompt,
    completion_tokens: usage.completion,
    prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
  };
  return [
    chunk({ role: 'assistant', content: '' }),
    ...halves(reasoning).map((piece) => chunk({ reasoning_content: piece })),
    ...halves(text).map((piece) => chunk({ content: piece })),
    ...calls.flatMap(({ name, input, id = newId() }, index) => [
      chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...halves(JSON.stringify(input)).map((piece) =>
        chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    chunk({}, reply.finishReason ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    { choices: [], usage: counts },
  ];
}

function halves(text: string): string[] {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)].filter(Boolean);
}
