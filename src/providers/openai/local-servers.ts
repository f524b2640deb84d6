import type { ModelChoice } from '../../core/ports/model';
import { normalizeEndpoint } from '../shared/accepted-endpoints';
import { modelIds } from '../shared/http/provider';
import { fetchOk, readJson } from '../shared/http/transport';

export const usualServers: readonly { label: string; address: string }[] = [
  { label: 'Ollama', address: 'http://localhost:11434/v1' },
  { label: 'LM Studio', address: 'http://localhost:1234/v1' },
  { label: 'llama.cpp', address: 'http://localhost:8080/v1' },
];

const timeoutMs = 1000;
const maxModelsPerServer = 3;

/** Where a server may be running. SPOTTER_LOCAL_SERVERS replaces the usual places, and empty means none. */
export function localAddresses(): string[] {
  const named = process.env.SPOTTER_LOCAL_SERVERS?.split(',');
  return named?.flatMap((text) => normalizeEndpoint(text.trim()) ?? []) ?? usualServers.map(({ address }) => address);
}

/** The chat models of those that answer. Each is asked only for its list, with no key. */
export async function runningModels(): Promise<ModelChoice[]> {
  const modelsAt = async (baseUrl: string): Promise<ModelChoice[]> => {
    const listing = await readJson(await fetchOk(`${baseUrl}/models`, { signal: AbortSignal.timeout(timeoutMs) }));
    const ids = modelIds(listing).filter((id) => !/embed/i.test(id));
    return ids.slice(0, maxModelsPerServer).map((id) => ({ provider: 'openai', id, baseUrl }));
  };
  return (await Promise.all(localAddresses().map((address) => modelsAt(address).catch(() => [])))).flat();
}
