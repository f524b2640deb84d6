import type { Notice } from '../../core/log/program-events';
import type { ModelCall } from '../../core/ports/program';

export interface RelayOptions {
  /** Holds the Node hook's bundle. */
  dist: string;
  /** The program's folder, and its environment as it would be without Spotter. */
  folder: string;
  environment: Record<string, string>;
  /** The command is Python or Node, so the start-up hooks will run in it. */
  isHooked: boolean;
  /** False when Spotter answers every call. */
  passesOn: boolean;
  /** The passwords of the program's database and its clone, which a tool's result or error can bring into a request. */
  secrets?: string[];
  /** Nothing is sent to any service. */
  isOffline?: boolean;
  /** The editor's own proxy settings. */
  proxy?(): { url?: string; noProxy?: string[] } | undefined;
  /** Whether EC2 instance metadata may be asked for the key that signs a request again. */
  instanceMetadata?(): boolean;
  onNotice?(notice: Notice): void;
  onCall(call: ModelCall): void;
}

export interface Relay {
  /** The variables to add to the program's environment. */
  readonly variables: Record<string, string>;
  /** Drops every connection. */
  close(): Promise<void>;
}
