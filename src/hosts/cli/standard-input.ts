import { decodeValidText } from '../../base/files/text-file';

/** The text that is piped in, or undefined as soon as it is over the limit. */
export async function readStandardInput(maxBytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return decodeValidText(Buffer.concat(chunks), '<stdin>', 'input');
}
