/** Where the hooks record the SQL that runs on a copy, as a line of JSON for each statement. */
export function traceFileOf(copy: string): string {
  return `${copy}.trace`;
}

/** In a case's run, it holds the time of the call under way. */
export function clockFileOf(copy: string): string {
  return `${copy}.now`;
}
