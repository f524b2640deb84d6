/** The checks that a call passes before its tool runs. Each throws a Refusal. */
import { noRows, parametersOf, transaction } from '../db.ts';
import { fill } from './results.ts';
import { flawsOf, listFlaws, typesOf } from './schemas.ts';
import { type Call, Refusal } from './tool.ts';

/** True lets the call run. False denies it, and so does a text, which is the reason. Undefined: nobody was asked. */
export type Approver = (call: Call) => Promise<boolean | string | undefined>;

export async function admit(call: Call, approve: Approver): Promise<void> {
  const { name, approval } = call.tool;
  checkInput(call);
  checkContext(call);
  await authorize(call);
  if (approval === 'never') return;
  if (approval === 'deny') throw new Refusal(`The tool ${name} is never allowed to run. Nothing was changed.`);
  const answer = await approve(call);
  if (answer === undefined)
    throw new Refusal(`The tool ${name} needs the user's approval, and none was given. Nothing was changed.`);
  if (answer !== true) {
    const reason = answer ? ` Their reason: ${answer}` : '';
    throw new Refusal(`The user denied this call, so it was not run and nothing was changed.${reason}`);
  }
  // A permission can be withdrawn while a person makes up their mind.
  await authorize(call);
}

function checkInput({ tool, given, arguments: values }: Call): void {
  const fields = Object.entries(tool.input.properties ?? {}).map(([name, shape]) => ({ name, types: typesOf(shape) }));
  const isRounded = (value: unknown): boolean => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  const flaws = fields
    .filter(({ name, types }) => types.includes('integer') && isRounded(values[name]))
    .map(({ name }) => `${name} is too large to be passed exactly as a JSON number.`)
    .concat(flawsOf(tool.input, given, 'The input'));
  if (flaws.length === 0) return;
  const described = fields.map(({ name, types }) => {
    const need = tool.input.required?.includes(name) ? 'required' : 'optional';
    return `${name} (${[types.join(' or '), need].filter(Boolean).join(', ')})`;
  });
  const hasOptional = fields.some(({ name }) => !tool.input.required?.includes(name));
  const leaveOut = hasOptional ? '. Leave out an optional one that has no value' : '';
  const usage = fields.length > 0 ? `a JSON object of: ${described.join(', ')}${leaveOut}` : '{}';
  throw new Refusal(`The arguments for ${tool.name} are not valid:\n${listFlaws(flaws)}\nCall it again with ${usage}.`);
}

function checkContext(call: Call): void {
  const { name, authorize, statements = [] } = call.tool;
  const names = new Set([authorize?.sql ?? '', ...statements].flatMap(parametersOf));
  const missing = [...names].filter((each) => each.startsWith('$') && (call.bind(each)[each] ?? '') === '');
  if (missing.length === 0) return;
  const list = missing.map((each) => `"${each.slice(1)}"`).join(', ');
  throw new Refusal(
    `${name} needs the application to supply ${list}, and there is no value. You cannot set it. Tell the user.`,
  );
}

async function authorize(call: Call): Promise<void> {
  if (!call.tool.authorize) return;
  const { sql, message } = call.tool.authorize;
  const { values } = await transaction('read', (db) => db.run(sql, call.bind(sql)));
  if (values.length > 0) return;
  throw new Refusal(
    message ? fill(message, noRows, call.argument).join('') : `This call to ${call.tool.name} is not authorized.`,
  );
}
