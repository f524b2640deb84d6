/*
 * The table of providers. To add one:
 * 1. Name it in `providerNames` (core/ports/model.ts) and resources/agent.schema.json. The compiler then names the
 *    tables that need a row, `createProviders` among them.
 * 2. Give it a folder here. For HTTP with a key, write a `Service` (see anthropic/service.ts); for anything else, a
 *    `Provider` (see script/provider.ts). An SDK gets a bundle of its own in esbuild.mjs.
 * 3. If its request keeps the messages under a new key, add that to `listIn` in core/log/sent-request.ts.
 * 4. Add its key's variable to base/processes/environment.ts, which keeps it from users' tools.
 * 5. Search `src` for 'anthropic', which finds what the compiler does not: the agent file's checks, the default model,
 *    prices, the editor's picker and the export.
 */

import type { ModelSettings, Provider, ProviderName } from '../core/ports/model';
import { anthropic } from './anthropic/service';
import { type BedrockOptions, BedrockProvider } from './bedrock/provider';
import { LocalProvider, type LocalProviderOptions } from './local/provider';
import { openAi } from './openai/service';
import { programsModel } from './program-model';
import { ScriptProvider } from './script/provider';
import type { Script } from './script/script';
import { AdaptiveProvider } from './shared/adaptive-provider';
import { type HttpOptions, HttpProvider, type ServerCheck } from './shared/http/provider';
import { providerOutsideEditor } from './vscode/outside-editor';

export interface ProviderOptions extends BedrockOptions, HttpOptions, LocalProviderOptions {
  /** The `vscode` provider, which the editor shares among its agents. */
  editorModels?: Provider;
  loadScript(id: string | undefined): Promise<Script>;
}

export interface Providers {
  byName: Record<ProviderName, Provider>;
  listAwsProfiles(): Promise<string[]>;
  /** Tries a key on an `openai` or `anthropic` endpoint that the user is setting up. */
  checkServer(model: ModelSettings, key: string | undefined): Promise<ServerCheck>;
  dispose(): Promise<void>;
}

/** Loads no SDK and starts no process: each provider does that on first use. */
export function createProviders(options: ProviderOptions): Providers {
  const bedrock = new BedrockProvider(options);
  const servers = { anthropic: new HttpProvider(anthropic, options), openai: new HttpProvider(openAi, options) };
  const owned = {
    bedrock: new AdaptiveProvider(bedrock),
    anthropic: new AdaptiveProvider(servers.anthropic),
    openai: new AdaptiveProvider(servers.openai),
    local: new LocalProvider(options),
    script: new ScriptProvider(options.loadScript),
  };
  return {
    byName: { ...owned, vscode: options.editorModels ?? providerOutsideEditor, program: programsModel },
    listAwsProfiles: () => bedrock.listProfiles(),
    checkServer: (model, key) => servers[model.provider === 'anthropic' ? 'anthropic' : 'openai'].check(model, key),
    async dispose() {
      await Promise.all(Object.values(owned).map((provider) => provider.dispose()));
    },
  };
}
