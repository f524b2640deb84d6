/** Runs work that could be done in slices to its end. */
export function atOnce<T>(work: Iterator<unknown, T>): T {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}
