import type { ModelFailure, Provider } from '../../core/ports/model';
import { wireRequest } from './wire';

const failure: ModelFailure = {
  kind: 'no_runtime',
  message:
    "The vscode provider uses the editor's own models, so it works only in VS Code. Choose another with --model.",
  retries: 0,
};

/** The `vscode` provider outside the editor: its requests can still be shown, and none can be sent. */
export const providerOutsideEditor: Provider = {
  obstacle: async () => failure,
  wire: wireRequest,
  call: async () => ({ failure }),
  dispose: async () => undefined,
};
