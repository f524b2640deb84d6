const redirectStatuses = [301, 302, 303, 307, 308];
const mostRedirects = 10;

export function hubUrl(repository: string, revision: string, file: string): string {
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  return `${endpoint}/${repository}/resolve/${revision}/${file}`;
}

export interface HubAnswer {
  response: Response;
  sha256: string | undefined;
}

/** Follows redirects by hand, because the hub sends a file's hash with the redirect and not with the file. */
export async function requestFrom(url: string, firstByte: number, signal: AbortSignal): Promise<HubAnswer> {
  const headers = { 'accept-encoding': 'identity', ...(firstByte > 0 && { range: `bytes=${firstByte}-` }) };
  let address = new URL(url);
  let sha256: string | undefined;
  for (let redirects = 0; ; redirects++) {
    const response = await fetch(address, { headers, signal, redirect: 'manual' });
    sha256 ??= response.headers.get('x-linked-etag')?.match(/\b[0-9a-f]{64}\b/)?.[0];
    const location = response.headers.get('location');
    if (!location || !redirectStatuses.includes(response.status) || redirects === mostRedirects) {
      return { response, sha256 };
    }
    await response.body?.cancel();
    address = new URL(location, address);
  }
}
