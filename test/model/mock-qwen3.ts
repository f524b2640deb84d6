import { encodeGguf, type Tensor } from '../../scripts/models/gguf';

const width = 288;
const control = ['<|im_start|>', '<|im_end|>'];
const userDefined = ['<tool_call>', '</tool_call>', '<tool_response>', '</tool_response>', '<think>', '</think>'];

const chatMl = [
  '{% if tools %}{{ tools | tojson }} Write each call in <tool_call>.{% endif %}',
  '{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}',
  "<|im_start|>assistant{% if not enable_thinking %}{{ '<think></think>\\n\\n' }}{% endif %}",
].join('');

/** Byte-level BPE writes each byte as a printable character. */
const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const bytes = Array.from({ length: 256 }, (_, byte) => byte);
const unprintable = bytes.filter((byte) => !isPrintable(byte));
const spellByte = (byte: number) => String.fromCodePoint(isPrintable(byte) ? byte : 256 + unprintable.indexOf(byte));
const spell = (text: string) => [...Buffer.from(text)].map(spellByte).join('');

/**
 * A GGUF file with Qwen3's architecture and kinds of token, and no knowledge: `followers` gives, for a token, those
 * that come next, likeliest first. It takes llama.cpp and the provider down the path that Qwen3 takes.
 */
export function mockQwen3(followers: Record<string, string[]>, template = chatMl, tokenizer = 'qwen2'): Buffer {
  const words = [...control, ...userDefined, '\n\n', ...Object.entries(followers).flat(2)];
  const tokens = [...new Set([...bytes.map(spellByte), ...words.map(spell)])];
  while (tokens.length < width) tokens.push(`[PAD${tokens.length}]`);
  const idOf = (text: string) => tokens.indexOf(spell(text));

  // Each token is its own axis, the one layer adds nothing, and the output matrix is the table.
  const identity = new Float32Array(width * width).map((_, index) => Number(index % (width + 1) === 0));
  const table = new Float32Array(width * width);
  for (const [token, next] of Object.entries(followers)) {
    for (const [rank, follower] of next.entries()) table[idOf(follower) * width + idOf(token)] = 2 / (rank + 1);
  }
  const matrix = (name: string, values = new Float32Array(width * width)): Tensor => ({
    name: `${name}.weight`,
    shape: [width, width],
    values: () => values,
  });
  const norm = (name: string, size = width): Tensor => ({
    name: `${name}.weight`,
    shape: [size],
    values: () => new Float32Array(size).fill(1),
  });
  const layer = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];

  return Buffer.concat([
    ...encodeGguf(
      {
        'general.architecture': { string: 'qwen3' },
        'qwen3.block_count': { uint32: 1 },
        'qwen3.context_length': { uint32: 4096 },
        'qwen3.embedding_length': { uint32: width },
        'qwen3.feed_forward_length': { uint32: width },
        'qwen3.attention.head_count': { uint32: width / 96 },
        'qwen3.attention.layer_norm_rms_epsilon': { float32: 1e-6 },
        'tokenizer.ggml.model': { string: 'gpt2' },
        'tokenizer.ggml.pre': { string: tokenizer },
        'tokenizer.ggml.tokens': { strings: tokens },
        'tokenizer.ggml.token_type': {
          int32s: tokens.map((token) => (control.includes(token) ? 3 : userDefined.includes(token) ? 4 : 1)),
        },
        'tokenizer.ggml.merges': { strings: [`${spell('\n')} ${spell('\n')}`] },
        'tokenizer.ggml.eos_token_id': { uint32: idOf('<|im_end|>') },
        'tokenizer.ggml.add_bos_token': { boolean: false },
        'tokenizer.chat_template': { string: template },
      },
      [
        matrix('token_embd', identity),
        matrix('output', table),
        ...layer.map((name) => matrix(`blk.0.${name}`)),
        ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => norm(name)),
        ...['blk.0.attn_q_norm', 'blk.0.attn_k_norm'].map((name) => norm(name, 96)),
      ],
    ),
  ]);
}
