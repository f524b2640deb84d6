/** The checks that a call passes before its tool runs. Each throws a Refusal. */
import { parametersOf, transaction } from '../db.ts';
import { authorize } from './authorize.ts';
import { flawsOf, listFlaws, typesOf } from './schemas.ts';
import { didYouMean, shorten } from './text.ts';
import { type Call, mayBeRounded, Refusal } from './tool.ts';

/** True lets the call run. False denies it, and so does a text, which is the reason. Undefined: nobody was asked. */
export type Approver = (call: Call) => Promise<boolean | string | undefined>;

export async function admit(call: Call, approve: Approver): Promise<void> {
  const { name, approval } = call.tool;
  checkInput(call);
  checkContext(call);
  await checkAuthorized(call);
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
  await checkAuthorized(call);
}

function checkInput({ tool, given, arguments: values }: Call): void {
  const fields = Object.entries(tool.input.properties ?? {}).map(([name, shape]) => ({ name, types: typesOf(shape) }));
  const isRounded = (name: string, value: unknown): boolean =>
    mayBeRounded(value) ||
    (typeof value === 'number' &&
      Math.abs(value) > 2 ** 63 &&
      typesOf(tool.input.properties?.[name]).includes('integer'));
  // The schema's checks can do with the nearest number.
  const checked = Object.keys(values).some((name) => typeof values[name] === 'bigint')
    ? Object.fromEntries(
        Object.entries(Object(given)).map(([name, value]) => [
          name,
          typeof values[name] === 'bigint' ? Number(value) : value,
        ]),
      )
    : given;
  const found = Object.entries(Object(given))
    .filter(([name, value]) => isRounded(name, value))
    .map(
      ([name]) =>
        `${name} is too large to be passed exactly as a JSON number.${tool.isCode ? '' : ' Send its digits as a string.'}`,
    )
    .concat(flawsOf(tool.input, checked, 'The input'));
  const flaws =
    found.length > 0
      ? found
      : misnamed(
          Object.keys(Object(given)),
          fields.map(({ name }) => name),
          tool.isCode,
        );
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

/** An unknown argument beside a missing one is most likely that one misnamed, and SQL would take NULL for it. */
function misnamed(given: string[], known: string[], isCode?: boolean): string[] {
  const missing = known.filter((name) => !given.includes(name));
  const unknown = missing.length > 0 ? given.filter((name) => !known.includes(name)) : [];
  // Code may want arguments that it does not declare, so there the names must be alike.
  return unknown
    .filter((name) => !isCode || didYouMean(name, missing))
    .map((name) => `${shorten(name, 80)} is not a known key.${didYouMean(name, missing)}`);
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

/** No lock is held here, since a person may be asked next. A tool that can write checks again as it does. */
async function checkAuthorized(call: Call): Promise<void> {
  if (call.tool.authorize) await transaction('read', (db) => authorize(call, db));
}
