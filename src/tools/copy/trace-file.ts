/** Where the hooks note the SQL that runs on a copy, as a line of JSON for each statement. */
export function traceFileOf(copy: string): string {
  return `${copy}.trace`;
}
