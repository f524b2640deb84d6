export interface CatalogueModel {
  /** What an agent file gives as `model.id`. */
  name: string;
  label: string;
  bytes: number;
  repository: string;
  revision: string;
  file: string;
  sha256: string;
}

/** The first is the default. Revisions are pinned so that sizes and hashes stay true. */
export const catalogue: readonly CatalogueModel[] = [
  {
    name: 'smollm3-3b',
    label: 'SmolLM3 3B',
    bytes: 3_275_574_624,
    repository: 'ggml-org/SmolLM3-3B-GGUF',
    revision: '4965cb60b150737b68a0408c36aeefb65078f894',
    file: 'SmolLM3-Q8_0.gguf',
    sha256: '8aa8cc74656137174a1988d993b00828e65a86fd68773412b632a75aa1373248',
  },
  {
    name: 'qwen3-1.7b',
    label: 'Qwen3 1.7B',
    bytes: 1_834_426_016,
    repository: 'Qwen/Qwen3-1.7B-GGUF',
    revision: '90862c4b9d2787eaed51d12237eafdfe7c5f6077',
    file: 'Qwen3-1.7B-Q8_0.gguf',
    sha256: '061b54daade076b5d3362dac252678d17da8c68f07560be70818cace6590cb1a',
  },
  {
    name: 'qwen3-0.6b',
    label: 'Qwen3 0.6B',
    bytes: 639_446_688,
    repository: 'Qwen/Qwen3-0.6B-GGUF',
    revision: '23749fefcc72300e3a2ad315e1317431b06b590a',
    file: 'Qwen3-0.6B-Q8_0.gguf',
    sha256: '9465e63a22add5354d9bb4b99e90117043c7124007664907259bd16d043bb031',
  },
];
