import type { DatabaseError } from 'pg';

/** Whether the server refused a statement, as opposed to being lost. */
export function isServerError(error: unknown): error is DatabaseError {
  return error instanceof Error && 'severity' in error && error.severity === 'ERROR';
}
