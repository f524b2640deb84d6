/** A tool's `authorize` query. Its answer holds only until somebody writes, so it is asked where the tool acts. */
import { noRows, type Transaction, transaction } from '../db.ts';
import { fill } from './results.ts';
import { type Call, Refusal } from './tool.ts';

export async function authorize(call: Call, db: Transaction): Promise<void> {
  if (!call.tool.authorize) return;
  const { sql, message, reals } = call.tool.authorize;
  if ((await db.run(sql, call.bind(sql, reals))).values.length > 0) return;
  throw new Refusal(
    message ? fill(message, noRows, call.argument).join('') : `This call to ${call.tool.name} is not authorized.`,
  );
}

/**
 * For code with a connection of its own, which our write lock would shut out. The query waits for other writers, and
 * no other such call is checked until this one has ended.
 */
export function inAuthorizedTurn<T>(call: Call, work: () => Promise<T>): Promise<T> {
  if (!call.tool.authorize) return work();
  return transaction('turn', async ({ signal }) => {
    await transaction('write', (db) => authorize(call, db));
    signal.throwIfAborted();
    return work();
  });
}
