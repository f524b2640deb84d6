import { isObject, type Json, type JsonObject } from '../base/json';
import type { Approver, Check } from '../core/log/calls';

/*
 * Formats 1 and 2 stored sentences where the log now has codes, a snapshot under the key `image`, and one rule as `authorize`.
 * Their lines are upgraded as they are read, and the file stays as it is.
 */

const approvers = new Map<Json | undefined, Approver>([
  ['by the user', 'user'],
  ['by the user, for this conversation', 'user_always'],
  ['earlier, for this conversation', 'standing'],
  ['earlier, for the call that it repeats', 'redo'],
  ['in advance, for the whole run', 'advance'],
]);

/** Changes a line in place. It has not been checked yet, so any part may be missing. */
export function upgradeEvent(event: JsonObject): void {
  if (typeof event.discarded === 'string') event.discarded = { code: 'text', text: event.discarded };
  if (isObject(event.data)) event.data = { engine: 'sqlite', ...withSnapshot(event.data) };
  const tools = isObject(event.setup) && Array.isArray(event.setup.tools) ? event.setup.tools : [];
  for (const tool of tools) if (isObject(tool) && isObject(tool.authorize)) tool.authorize = [tool.authorize];
  const call = isObject(event.stop) ? event.stop.call : event.call;
  if (!isObject(call) || !Array.isArray(call.checks)) return;
  if (isObject(call.changes)) call.changes = withSnapshot(call.changes);
  call.checks = call.checks.map((check) => {
    if (!isObject(check) || check.by || check.missing) return check;
    const { note, ...rest } = check;
    const by = approvers.get(note);
    const text = String(call.returned ?? call.text);
    return { ...rest, ...(by && { by }), ...(check.state === 'failed' && refusalIn(check.name, text)) };
  });
}

function withSnapshot({ image, ...rest }: JsonObject): JsonObject {
  return image === undefined ? rest : { ...rest, snapshot: image };
}

/** `text` is what the model was told, which was always English. */
function refusalIn(check: Json | undefined, text: string): Pick<Check, 'by' | 'reason' | 'missing'> {
  if (check === 'authenticated') return { missing: /supply "(.*)", and there/s.exec(text)?.[1]?.split('", "') ?? [] };
  if (check !== 'approved') return {};
  const reason = / Their reason: (.*)$/s.exec(text)?.[1];
  if (reason) return { by: 'user', reason };
  if (text.includes('is never allowed to run')) return { by: 'agent_file' };
  return { by: text.includes('none was given') ? 'nobody' : 'user' };
}
