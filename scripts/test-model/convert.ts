import { encodeGguf, type Tensor, type Value } from './gguf';

export interface Config {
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
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

export interface Checkpoint {
  name: string;
  config: Config;
  tokenizer: Tokenizer;
  chatTemplate: string;
  safetensors: Buffer;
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
const tokenTypes = { normal: 1, control: 3 };

/** A SmolLM2 checkpoint, in bfloat16, as the parts of a GGUF file. */
export function convert(checkpoint: Checkpoint): Buffer[] {
  return encodeGguf(metadataOf(checkpoint), tensorsOf(checkpoint));
}

function metadataOf({ name, config, tokenizer, chatTemplate }: Checkpoint): Record<string, Value> {
  const vocabulary = Object.entries(tokenizer.model.vocab).sort(([, a], [, b]) => a - b);
  const special = new Set(tokenizer.added_tokens.map((token) => token.id));
  return {
    'general.architecture': { string: 'llama' },
    'general.name': { string: name },
    'llama.block_count': { uint32: config.num_hidden_layers },
    'llama.context_length': { uint32: config.max_position_embeddings },
    'llama.embedding_length': { uint32: config.hidden_size },
    'llama.feed_forward_length': { uint32: config.intermediate_size },
    'llama.attention.head_count': { uint32: config.num_attention_heads },
    'llama.attention.head_count_kv': { uint32: config.num_key_value_heads },
    'llama.attention.layer_norm_rms_epsilon': { float32: config.rms_norm_eps },
    'llama.rope.freq_base': { float32: config.rope_theta },
    'tokenizer.ggml.model': { string: 'gpt2' },
    'tokenizer.ggml.pre': { string: 'smollm' },
    'tokenizer.ggml.tokens': { strings: vocabulary.map(([token]) => token) },
    'tokenizer.ggml.token_type': {
      int32s: vocabulary.map(([, id]) => tokenTypes[special.has(id) ? 'control' : 'normal']),
    },
    'tokenizer.ggml.merges': { strings: tokenizer.model.merges },
    'tokenizer.ggml.bos_token_id': { uint32: config.bos_token_id },
    'tokenizer.ggml.eos_token_id': { uint32: config.eos_token_id },
    'tokenizer.ggml.add_bos_token': { boolean: false },
    'tokenizer.chat_template': { string: chatTemplate },
  };
}

function* tensorsOf({ config, safetensors }: Checkpoint): Generator<Tensor> {
  const dataStart = 8 + Number(safetensors.readBigUInt64LE(0));
  const { __metadata__, ...header }: SafetensorsHeader = JSON.parse(safetensors.toString('utf8', 8, dataStart));
  for (const [source, { dtype, shape, data_offsets }] of Object.entries(header)) {
    const [, layer, part = ''] = source.match(/^model\.(?:layers\.(\d+)\.)?(?:\w+\.)?(\w+)\.weight$/) ?? [];
    if (dtype !== 'BF16' || !tensorNames[part]) throw new Error(`Cannot convert ${source}, of type ${dtype}.`);
    const values = fromBfloat16(safetensors.subarray(dataStart + data_offsets[0], dataStart + data_offsets[1]));
    const rotated = part === 'q_proj' || part === 'k_proj';
    yield {
      name: `${layer ? `blk.${layer}.` : ''}${tensorNames[part]}.weight`,
      shape,
      values: rotated ? interleaveHalves(values, config) : values,
    };
  }
}

function fromBfloat16(bytes: Buffer): Float32Array {
  const bits = new Uint32Array(bytes.length / 2);
  for (let index = 0; index < bits.length; index++) bits[index] = bytes.readUInt16LE(index * 2) << 16;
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
