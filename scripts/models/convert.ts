import { closeSync, openSync, readSync } from 'node:fs';
import { encodeGguf, type Tensor, type Value } from './gguf';

export interface Config {
  model_type: 'llama' | 'smollm3';
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

export interface Tokenizer {
  added_tokens: { id: number; content: string; special: boolean }[];
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
}

export interface Checkpoint {
  name: string;
  config: Config;
  tokenizer: Tokenizer;
  chatTemplate: string;
  /** The paths of its safetensors files. */
  weights: string[];
}

type SafetensorsHeader = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;

const tensorNames: Record<string, string> = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  q_proj: 'attn_q',
  k_proj: 'attn_k',
  v_proj: 'attn_v',
  o_proj: 'attn_output',
  gate_proj: 'ffn_gate',
  up_proj: 'ffn_up',
  down_proj: 'ffn_down',
};
const tokenTypes = { normal: 1, control: 3, userDefined: 4 };
/** llama.cpp's names for the ways in which these models split text. */
const preTokenizers = { llama: 'smollm', smollm3: 'smaug-bpe' };

/** A SmolLM2 or SmolLM3 checkpoint, in bfloat16, as the parts of a GGUF file. */
export function convert(checkpoint: Checkpoint): Generator<Buffer> {
  return encodeGguf(
    metadataOf(checkpoint),
    checkpoint.weights.flatMap((file) => tensorsIn(file, checkpoint.config)),
  );
}

function metadataOf({ name, config, tokenizer, chatTemplate }: Checkpoint): Record<string, Value> {
  const tokens: { text: string; type: number }[] = [];
  for (const [text, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = { text, type: tokenTypes.normal };
  for (const { id, content, special } of tokenizer.added_tokens) {
    tokens[id] = { text: content, type: special ? tokenTypes.control : tokenTypes.userDefined };
  }
  const kind = config.model_type;
  return {
    'general.architecture': { string: kind },
    'general.name': { string: name },
    [`${kind}.block_count`]: { uint32: config.num_hidden_layers },
    [`${kind}.context_length`]: { uint32: config.max_position_embeddings },
    [`${kind}.embedding_length`]: { uint32: config.hidden_size },
    [`${kind}.feed_forward_length`]: { uint32: config.intermediate_size },
    [`${kind}.attention.head_count`]: { uint32: config.num_attention_heads },
    [`${kind}.attention.head_count_kv`]: { uint32: config.num_key_value_heads },
    [`${kind}.attention.layer_norm_rms_epsilon`]: { float32: config.rms_norm_eps },
    [`${kind}.rope.freq_base`]: { float32: config.rope_theta },
    'tokenizer.ggml.model': { string: 'gpt2' },
    'tokenizer.ggml.pre': { string: preTokenizers[kind] },
    'tokenizer.ggml.tokens': { strings: tokens.map(({ text }) => text) },
    'tokenizer.ggml.token_type': { int32s: tokens.map(({ type }) => type) },
    'tokenizer.ggml.merges': { strings: tokenizer.model.merges.map((merge) => [merge].flat().join(' ')) },
    'tokenizer.ggml.bos_token_id': { uint32: config.bos_token_id },
    'tokenizer.ggml.eos_token_id': { uint32: config.eos_token_id },
    'tokenizer.ggml.add_bos_token': { boolean: false },
    // These tags only mark text for training, and llama.cpp's template engine does not know them.
    'tokenizer.chat_template': { string: chatTemplate.replace(/\{% (end)?generation %\}/g, '') },
  };
}

function tensorsIn(file: string, config: Config): Tensor[] {
  const dataStart = 8 + Number(bytesOf(file, 0, 8).readBigUInt64LE());
  const { __metadata__, ...header }: SafetensorsHeader = JSON.parse(bytesOf(file, 8, dataStart).toString());
  return Object.entries(header).map(
    ([
      source,
      {
        dtype,
        shape,
        data_offsets: [first, last],
      },
    ]) => {
      const [, layer, part = ''] = source.match(/^model\.(?:layers\.(\d+)\.)?(?:\w+\.)?(\w+)\.weight$/) ?? [];
      if (dtype !== 'BF16' || !tensorNames[part]) throw new Error(`Cannot convert ${source}, of type ${dtype}.`);
      const stored = (): Float32Array => fromBfloat16(bytesOf(file, dataStart + first, dataStart + last));
      return {
        name: `${layer ? `blk.${layer}.` : ''}${tensorNames[part]}.weight`,
        shape,
        values: part === 'q_proj' || part === 'k_proj' ? () => interleaveHalves(stored(), config) : stored,
      };
    },
  );
}

function bytesOf(file: string, start: number, end: number): Buffer {
  const [descriptor, bytes] = [openSync(file, 'r'), Buffer.alloc(end - start)];
  readSync(descriptor, bytes, { position: start });
  closeSync(descriptor);
  return bytes;
}

function fromBfloat16(bytes: Buffer): Float32Array {
  const bits = new Uint32Array(new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2));
  for (let index = 0; index < bits.length; index++) bits[index] = (bits[index] ?? 0) << 16;
  return new Float32Array(bits.buffer);
}

/** The checkpoint rotates each head's first half against its second; llama.cpp rotates neighbouring rows. */
function interleaveHalves(values: Float32Array, config: Config): Float32Array {
  const width = config.hidden_size;
  const headRows = width / config.num_attention_heads;
  const result = new Float32Array(values.length);
  for (let row = 0; row < values.length / width; row++) {
    const inHead = row % headRows;
    const from = row - inHead + (inHead % 2) * (headRows / 2) + Math.floor(inHead / 2);
    result.set(values.subarray(from * width, (from + 1) * width), row * width);
  }
  return result;
}
