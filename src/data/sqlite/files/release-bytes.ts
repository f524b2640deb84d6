/** Smaller buffers can be slices of a pool that others share. */
const minBytes = 2 ** 20;

/** Frees a file's bytes at once, where Node can. An idle worker collects no garbage, and would keep them for minutes. */
export function releaseBytes(bytes: Uint8Array): void {
  const buffer: ArrayBufferLike & { transfer?(length: number): unknown } = bytes.buffer;
  if (bytes.length >= minBytes) buffer.transfer?.(0);
}
