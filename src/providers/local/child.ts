import { messageOf } from '../../base/errors';
import { t, useLanguage } from '../../base/l10n';
import type { Delta, ModelOutcome } from '../../core/ports/model';
import { Engine } from './engine';
import { generate } from './generate';
import { type FromChild, failure, type LocalCall, type ToChild } from './protocol';

const engine = new Engine();
let currentCall = new AbortController();

function send(message: FromChild): void {
  process.send?.(message, () => undefined);
}

async function answer(request: LocalCall, signal: AbortSignal): Promise<ModelOutcome> {
  const onDelta = (delta: Delta): void => send({ delta });
  try {
    const loaded = await engine.load(request, (text) => onDelta({ kind: 'activity', text }));
    if ('failure' in loaded) return loaded;
    const outcome = await generate(loaded, request.call, {
      signal,
      onDelta,
      onPrompt: (prompt) => send({ prompt }),
      onWork: () => send({ working: true }),
    });
    // After a call, the same process goes on with the turn.
    if ('reply' in outcome && outcome.reply.stopReason !== 'tool_use') await engine.saveReading();
    return outcome;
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
  send({ outcome: await answer(message, currentCall.signal) });
});
// The parent has gone. process.exit would first wait for llama.cpp's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// Ctrl+C in a terminal reaches this process too, but what it means is for the parent to decide.
process.on('SIGINT', () => undefined);
