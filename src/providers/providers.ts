/*
 * The table of providers. To add one: put its name in `providerNames` (core/ports/model.ts) and in
 * resources/agent.schema.json, give it a folder here, and add it to `createProviders`. A wire format that is called
 * over HTTP with a key needs only a `Service` (see anthropic/service.ts). Anything else implements `Provider` (see
 * script/provider.ts).
 */
import type { ModelSettings, Provider, ProviderName } from '../core/ports/model';
import { anthropic } from './anthropic/service';
import { type BedrockOptions, BedrockProvider } from './bedrock/provider';
import { LocalProvider, type LocalProviderOptions } from './local/provider';
import { openAi } from './openai/service';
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
    byName: { ...owned, vscode: options.editorModels ?? providerOutsideEditor },
    listAwsProfiles: () => bedrock.listProfiles(),
    checkServer: (model, key) => servers[model.provider === 'anthropic' ? 'anthropic' : 'openai'].check(model, key),
    async dispose() {
      await Promise.all(Object.values(owned).map((provider) => provider.dispose()));
    },
  };
}
