import type { Call } from '../core/log/calls';
import { parseArguments } from '../core/loop/replies';

/** A call that a person wrote. Its arguments are read as a model's would be. */
export function typedCall(name: string, json: string): Call {
  const parsed = parseArguments(json);
  const call = { toolUseId: 'typed', name };
  return 'input' in parsed
    ? { ...call, input: parsed.input }
    : { ...call, input: {}, broken: { json, error: parsed.error } };
}
