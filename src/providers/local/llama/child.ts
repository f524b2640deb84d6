import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Caller } from '../../../base/workers/protocol';
import { serveProcess } from '../../../base/workers/server';
import type { Delta, ModelOutcome } from '../../../core/ports/model';
import { failure } from '../../shared/failure';
import type { LocalCall, ModelApi, ModelProgress } from '../protocol';
import { Engine } from './engine';
import { generate } from './generate';

const engine = new Engine();

async function answer(request: LocalCall, { signal, report }: Caller<ModelProgress>): Promise<ModelOutcome> {
  const onDelta = (delta: Delta): void => report({ delta });
  try {
    const loaded = await engine.load(request, (text) => onDelta({ kind: 'activity', text }));
    if ('failure' in loaded) return loaded;
    const outcome = await generate(loaded, request.call, {
      signal,
      onDelta,
      onPrompt: (prompt) => report({ prompt }),
      onWork: () => report({ working: true }),
    });
    // After a tool call the same process continues the turn, so nothing needs saving.
    if ('reply' in outcome && outcome.reply.stopReason !== 'tool_use') await engine.savePromptCache();
    return outcome;
  } catch (error) {
    // What llama.cpp holds after an error is unknown, so the next call loads the model again.
    await engine.unload();
    return { failure: failure('provider_error', t`The local model failed: ${messageOf(error)}`) };
  }
}

serveProcess({ generate: answer } satisfies ModelApi);
// The parent has gone. process.exit would first wait for llama.cpp's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
