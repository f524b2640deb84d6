/** Runs the task soon after it is asked for, never twice at once, and once more if it was asked for meanwhile. */
export function coalesce(delayMs: number, task: () => unknown): () => void {
  let state: 'idle' | 'waiting' | 'running' | 'again' = 'idle';
  const run = async (): Promise<void> => {
    state = 'running';
    try {
      await task();
    } catch (error) {
      console.error('Spotter could not update a view.', error);
    }
    const isAskedAgain = state !== 'running';
    state = 'idle';
    if (isAskedAgain) ask();
  };
  const ask = (): void => {
    if (state === 'running') state = 'again';
    if (state !== 'idle') return;
    state = 'waiting';
    setTimeout(run, delayMs);
  };
  return ask;
}
