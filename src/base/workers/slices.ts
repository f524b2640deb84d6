const sliceMs = 8;
const waiting: (() => void)[] = [];

function wakeOne(): void {
  waiting.shift()?.();
  if (waiting.length > 0) setImmediate(wakeOne);
}

/** Resolves in a turn of the event loop that no other caller has, so that their slices do not add up to one block. */
export function ownTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(wakeOne);
  });
}

/** Runs work that yields wherever it can wait, and lets the thread go every few milliseconds. */
export async function inSlices<T>(work: Iterator<unknown, T>): Promise<T> {
  for (let began = performance.now(); ; ) {
    const next = work.next();
    if (next.done) return next.value;
    if (performance.now() - began < sliceMs) continue;
    await ownTurn();
    began = performance.now();
  }
}
