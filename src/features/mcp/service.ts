import type { Json, JsonObject } from '../../base/json';

/** What the server, which is a bundle of its own, knows of the rest of Spotter. Only plain values cross. */
export interface ToolService {
  name: string;
  instructions: string;
  list(): Promise<ListedTool[]>;
  /** Never rejects. */
  call(name: string, input: Json, caller: ClientRequest): Promise<CallReply>;
  /** Reports a fault in the protocol, anywhere but on standard output. */
  warn(text: string): void;
}

export interface ListedTool {
  name: string;
  description?: string;
  inputSchema: JsonObject & { type: 'object' };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
}

export interface ClientRequest {
  /** The client's name for itself. */
  client: string;
  signal: AbortSignal;
  /** Asks the client's user yes or no. Absent when the client cannot. */
  confirm?(question: string): Promise<boolean>;
}

export interface CallReply {
  /** What a model of Spotter's would get. */
  text: string;
  images?: { mimeType: string; data: string }[];
  isError: boolean;
  /** What the client's user should know besides. */
  notice?: string;
}
