/** Finds the rules of a normalized schema that no value can meet together. It may miss some, but names none wrongly. */
import { isObject, type Json, type JsonObject, own } from '../../base/json';
import { t } from '../../base/l10n';
import type { Flaw, Path } from '../../base/problems';
import { entriesOf, listOf, referredTo, schemasUsedIn } from '../../base/schema/parts';
import { summarize } from '../../base/text';
import { partCompiler } from './schema-compiler';
import { describeErrors, fieldName } from './schema-errors';

/** `rulesOut` names the types that are left with no value. */
type Conflict = { at: Path; reason: string; rulesOut: string[] };

const allTypes = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
const counts = { string: 'Length', array: 'Items', object: 'Properties' };

export class Conflicts {
  private readonly paths: Map<JsonObject, Path>;
  private readonly compile: ReturnType<typeof partCompiler>;
  private readonly found = new Map<JsonObject, Conflict[]>();
  private readonly unmeetable = new Map<Json | undefined, boolean>([[false, true]]);

  constructor(private readonly root: JsonObject) {
    this.paths = new Map(schemasUsedIn(root));
    this.compile = partCompiler(root);
  }

  /** `isAvoidable`: it is in a default or an optional property, so it is not what keeps values from the schema. */
  flaws(): (Flaw & { isAvoidable: boolean })[] {
    const required = requiredIn([...this.paths.keys()]);
    return [...this.paths].flatMap(([schema, path]) => {
      // A condition that never holds is harmless, and a part's own conflict is told at the part.
      const isCondition = path.some((key, at) => (key === 'not' || key === 'if') && path[at - 1] !== 'properties');
      if (isCondition || this.partsOf(schema).some((part) => part !== schema && this.conflictsIn(part).length > 0))
        return [];
      // zod writes an optional value as one of two alternatives, of which the first allows nothing.
      if (path.at(-2) === 'anyOf' && allowsNothing(schema)) return [];
      const name = fieldName(path, t`the schema`);
      const isAvoidable = path.some((key, at) => path[at - 1] === 'properties' && !required.includes(String(key)));
      const flaws = this.conflictsIn(schema).map(({ at, reason }) => ({
        path: [...path, ...at],
        message: t`Nothing can meet ${name}: ${reason}`,
        isAvoidable,
      }));
      return flaws.length > 0 ? flaws : this.defaultFlaws(schema, path).map((flaw) => ({ ...flaw, isAvoidable: true }));
    });
  }

  /** Whether no value at all meets it. */
  isUnmeetable(schema: Json | undefined, among = allTypes): boolean {
    if (!isObject(schema) || this.unmeetable.has(schema)) return this.unmeetable.get(schema) ?? false;
    this.unmeetable.set(schema, false);
    const parts = this.partsOf(schema);
    const isEmpty = (part: Json | undefined): boolean => this.isUnmeetable(part);
    const ruledOut = this.conflictsIn(schema).flatMap(({ rulesOut }) => rulesOut);
    if (requiredIn(parts).some((name) => parts.some((part) => isEmpty(propertyOf(part, name)))))
      ruledOut.push('object');
    if (parts.some((part) => part.minItems && isEmpty(listOf(part.prefixItems)[0] ?? part.items)))
      ruledOut.push('array');
    const result =
      typesIn(parts).every((type) => !among.includes(type) || ruledOut.includes(type)) ||
      parts.some(({ $ref, allOf }) => [referredTo(this.root, $ref), ...listOf(allOf)].includes(false)) ||
      parts.some(({ anyOf, oneOf }) => [anyOf, oneOf].some((list) => Array.isArray(list) && list.every(isEmpty)));
    this.unmeetable.set(schema, result);
    return result;
  }

  /** The schema, and those that a value must meet along with it. */
  private partsOf(schema: JsonObject): JsonObject[] {
    const parts = new Set([schema]);
    for (const { $ref, allOf } of parts)
      for (const part of [referredTo(this.root, $ref), ...listOf(allOf)].filter(isObject)) parts.add(part);
    return [...parts];
  }

  private conflictsIn(schema: JsonObject): Conflict[] {
    const parts = this.partsOf(schema);
    const conflicts = this.found.get(schema) ?? [...ruleConflicts(parts), ...this.valueConflicts(schema, parts)];
    this.found.set(schema, conflicts);
    return conflicts;
  }

  private valueConflicts(schema: JsonObject, parts: JsonObject[]): Conflict[] {
    const listing = parts.find((part) => 'const' in part) ?? parts.find((part) => 'enum' in part);
    if (!listing) return [];
    const [key, values] = 'const' in listing ? ['const', [listing.const ?? null]] : ['enum', listOf(listing.enum)];
    const validate = this.compile(this.paths.get(schema) ?? []);
    if (values.toReversed().some((value) => validate(value))) return [];
    const [example] = describeErrors(validate.errors ?? [], t`The value`);
    const reason = t`no value in its ${key} meets its other rules. ${example?.message ?? ''}`;
    return [{ at: [key], reason, rulesOut: allTypes }];
  }

  private defaultFlaws({ default: value }: JsonObject, path: Path): Flaw[] {
    // A default of null is how Python says that an argument is optional.
    if (value === undefined || value === null) return [];
    const validate = this.compile(path);
    const [flaw] = validate(value) ? [] : describeErrors(validate.errors ?? [], t`The default`);
    const name = fieldName(path, t`the schema`);
    return flaw
      ? [{ path: [...path, 'default'], message: t`The default of ${name} breaks its rules. ${flaw.message}` }]
      : [];
  }
}

function ruleConflicts(parts: JsonObject[]): Conflict[] {
  const numbers = (key: string): number[] => parts.map((part) => part[key]).filter((each) => typeof each === 'number');
  const conflicts: Conflict[] = [];
  const types = typesIn(parts);
  const compare = (low: string, high: string, rulesOut: string[]): void => {
    const [least, most] = [Math.max(...numbers(low)), Math.min(...numbers(high))];
    const [skipsLeast, skipsMost] = [low.startsWith('exclusive'), high.startsWith('exclusive')];
    const hasRoom =
      types.includes('integer') && !types.includes('number')
        ? (skipsLeast ? Math.floor(least) + 1 : Math.ceil(least)) <=
          (skipsMost ? Math.ceil(most) - 1 : Math.floor(most))
        : least < most || (least === most && !skipsLeast && !skipsMost);
    if (!hasRoom) conflicts.push({ at: [low], reason: t`${low} is ${least}, and ${high} is ${most}.`, rulesOut });
  };
  for (const low of ['minimum', 'exclusiveMinimum'])
    for (const high of ['maximum', 'exclusiveMaximum']) compare(low, high, ['number', 'integer']);
  for (const [type, count] of Object.entries(counts)) compare(`min${count}`, `max${count}`, [type]);
  if (types.length === 0) conflicts.push({ at: [], reason: t`its parts ask for different types.`, rulesOut: allTypes });
  if (parts.some(allowsNothing))
    conflicts.push({ at: [], reason: t`its "enum" or its "not" is empty, which allows no value.`, rulesOut: allTypes });

  const required = requiredIn(parts);
  for (const name of required.filter((each) => parts.some((part) => propertyOf(part, each) === false))) {
    const at = parts.some(({ properties }) => name in Object(properties)) ? ['properties', name] : ['required'];
    conflicts.push({ at, reason: t`"${summarize(name, 80)}" is required, but not allowed.`, rulesOut: ['object'] });
  }
  const most = Math.min(...numbers('maxProperties'));
  if (required.length > most) {
    const reason = t`it requires more properties than maxProperties allows.`;
    conflicts.push({ at: ['maxProperties'], reason, rulesOut: ['object'] });
  }
  return conflicts;
}

function allowsNothing({ not }: JsonObject): boolean {
  return not === true || (isObject(not) && entriesOf(not).length === 0);
}

function typesIn(parts: JsonObject[]): string[] {
  const allows = (names: Json[], type: string): boolean =>
    names.includes(type) || (type === 'integer' && names.includes('number'));
  return allTypes.filter((type) => parts.every((part) => allows([part.type ?? type].flat(), type)));
}

function requiredIn(parts: JsonObject[]): string[] {
  return [...new Set(parts.flatMap(({ required }) => listOf(required).map(String)))];
}

function propertyOf(
  { properties, patternProperties, additionalProperties }: JsonObject,
  name: string,
): Json | undefined {
  return (
    (isObject(properties) ? own(properties, name) : undefined) ?? (patternProperties ? true : additionalProperties)
  );
}
