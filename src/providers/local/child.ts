import { messageOf } from '../../core/errors';
import { t, useLanguage } from '../../core/l10n';
import type { Delta, ModelOutcome } from '../../core/model';
import { Engine } from './engine';
import { generate } from './generate';
import { type FromChild, failure, type LocalRequest, type ToChild } from './protocol';

const engine = new Engine();
let currentCall = new AbortController();

function send(message: FromChild): void {
  process.send?.(message, () => undefined);
}

async function answer(file: string, request: LocalRequest, signal: AbortSignal): Promise<ModelOutcome> {
  const onDelta = (delta: Delta): void => send({ delta });
  try {
    const loaded = await engine.load(file, request.contextTokens, (text) => onDelta({ kind: 'activity', text }));
    if ('failure' in loaded) return loaded;
    return await generate(loaded, request, { signal, onDelta, onWork: () => send({ working: true }) });
  } catch (error) {
    // What llama.cpp holds after an error is unknown, so the next call loads the model again.
    await engine.unload();
    return { failure: failure('provider_error', t`The local model failed: ${messageOf(error)}`) };
  }
}

process.on('message', async (message: ToChild) => {
  if ('cancel' in message) return currentCall.abort();
  if (message.language) useLanguage(message.language.tag, message.language.bundle);
  currentCall = new AbortController();
  send({ outcome: await answer(message.file, message.call, currentCall.signal) });
});
// The parent has gone. process.exit would first wait for llama.cpp's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// Ctrl+C in a terminal reaches this process too, but what it means is for the parent to decide.
process.on('SIGINT', () => undefined);
