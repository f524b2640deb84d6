import type { Readable } from 'node:stream';
import type { HeaderList } from '../headers';
import type { Head } from '../program-response';

export interface ServiceRequest {
  method: string;
  url: URL;
  /** With its query, exactly as the program wrote it, which a URL would tidy. */
  path: string;
  /** For the Host header, or HTTP/2's :authority. */
  host: string;
  headers: HeaderList;
  bytes: Buffer;
  isHttp2: boolean;
}

export interface ServiceReply extends Head {
  /** Fails if the reply breaks off. */
  body: Readable;
}
