/** A failure whose message is written for the user: it names the cause and the next step. */
export class UserError extends Error {
  override name = 'UserError';
}

/** An apply was cut off, and may or may not have been committed. */
export class ApplyInDoubt extends UserError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}
