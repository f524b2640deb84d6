export const maxImportBytes = 10 * 2 ** 20;
export const maxNesting = 100;
export const maxMessages = 2000;
export const maxCalls = 5000;
/** With these two, no text within the size limit is slow to read. A false start is a bracket that begins no value. */
export const maxValues = 500_000;
export const maxFalseStarts = 10_000;
export const maxProblems = 200;
