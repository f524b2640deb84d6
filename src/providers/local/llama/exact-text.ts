import type { LlamaModel, Token } from 'node-llama-cpp';

const normalToken = 1;
/** A byte-level vocabulary spells a printable byte as itself, and the others as U+0100 onwards. */
const unprintable = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);

/**
 * llama.cpp tidies the spaces around punctuation for many byte-level vocabularies, SmolLM3's among them, and has no
 * switch for it. That turns a call's `a || ' ' || b` into `a ||'' || b`, so their tokens are spelt out here.
 */
export function useExactDetokenizer(model: LlamaModel): void {
  const { model: vocabulary, tokens, token_type: types } = model.fileInfo.metadata.tokenizer.ggml;
  if (vocabulary !== 'gpt2') return;
  const tidied = model.detokenize;
  const detokenize = (ids: readonly Token[], showsSpecial?: boolean): string =>
    Buffer.concat(
      ids.map((id) => Buffer.from(types[id] === normalToken ? bytesOf(tokens[id]) : tidied([id], showsSpecial))),
    ).toString();
  const tokenizer = Object.assign(model.tokenize.bind(model), model.tokenizer, { detokenize });
  Object.assign(model, { detokenize, tokenizer });
}

function bytesOf(spelling = ''): number[] {
  return [...spelling].map((character) => character.charCodeAt(0)).map((code) => unprintable[code - 256] ?? code);
}
