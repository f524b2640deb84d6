import { isObject, type Json, type JsonObject, parseJson } from '../base/json';
import { t } from '../base/l10n';
import { mergeBranches } from '../base/schema/merge-branches';
import { normalizeInput } from '../base/schema/normalize';
import { entriesOf, listOf, referredTo } from '../base/schema/parts';

/** One argument of a tool, as a form shows it. */
export interface FormField {
  name: string;
  description?: string;
  required: boolean;
  /** Text is taken as it is typed. Anything else is JSON. */
  kind: 'text' | 'number' | 'json';
  /** The JSON of each allowed value. */
  choices?: string[];
  placeholder: string;
}

interface Property {
  type?: string | string[];
  enum?: unknown[];
  description?: string;
  default?: unknown;
}

export function formFields(declared: JsonObject): FormField[] {
  const root = normalizeInput(declared);
  const schema = mergeBranches(root);
  const allowed = entriesOf(schema.properties).filter(([, shape]) => shape !== false);
  return allowed.map(([name, shape]) => {
    const property: Property = plainShape(shape, root);
    const types = [property.type ?? []].flat().filter((type) => type !== 'null');
    const values = Array.isArray(property.enum)
      ? property.enum
      : types.join() === 'boolean'
        ? [true, false]
        : undefined;
    const isNumber = types.length > 0 && types.every((type) => type === 'number' || type === 'integer');
    const kind = values
      ? 'json'
      : isNumber
        ? 'number'
        : types.length === 0 || types.includes('string')
          ? 'text'
          : 'json';
    return {
      name,
      description: property.description,
      required: Array.isArray(schema.required) && schema.required.includes(name),
      kind,
      choices: values?.map((value) => JSON.stringify(value)),
      placeholder: property.default === undefined ? typesText(types) : t`default: ${JSON.stringify(property.default)}`,
    };
  });
}

/** With what it refers to, or with its only alternative to null, as pydantic writes an optional value. */
function plainShape(shape: Json | undefined, root: JsonObject, stepsLeft = 5): JsonObject {
  if (!isObject(shape) || stepsLeft === 0) return {};
  const options = listOf(shape.anyOf ?? shape.oneOf ?? shape.allOf).filter((each) => Object(each).type !== 'null');
  const inner = referredTo(root, shape.$ref) ?? (options.length === 1 ? options[0] : undefined);
  return { ...plainShape(inner, root, stepsLeft - 1), ...shape };
}

function typesText([first = '', ...others]: string[]): string {
  return others.reduce((list, type) => t`${list} or ${type}`, first);
}

/** An empty field is left out. One that is not the JSON it should be goes as text, for the schema to refuse. */
export function argumentsJson(fields: FormField[], values: ReadonlyMap<string, string>): string {
  const entries = fields.flatMap(({ name, kind }) => {
    const text = values.get(name);
    return text
      ? [`${JSON.stringify(name)}: ${kind !== 'text' && parseJson(text) !== undefined ? text : JSON.stringify(text)}`]
      : [];
  });
  return `{${entries.join(', ')}}`;
}

/** Whether the form still has a place for each value that was filled in. */
export function fitsForm(fields: FormField[], values: ReadonlyMap<string, string>): boolean {
  return [...values].every(
    ([name, text]) => !text || fields.some((field) => field.name === name && (field.choices?.includes(text) ?? true)),
  );
}

/** What a tool is called after an edit that changed its name and left the others' alone. */
export function renamedToolName(name: string, before: string[], after: string[]): string | undefined {
  const at = before.indexOf(name);
  const isRenamed =
    at >= 0 &&
    before.length === after.length &&
    after.every((each, index) => (each === before[index]) === (index !== at));
  return isRenamed ? after[at] : undefined;
}
