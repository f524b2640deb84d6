import { parseJson } from '../base/json';
import { t } from '../base/l10n';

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

export function formFields(schema: { properties?: unknown; required?: unknown }): FormField[] {
  return Object.entries((schema.properties ?? {}) as Record<string, Property>).map(([name, property]) => {
    const types = [property.type ?? []].flat().filter((type) => type !== 'null');
    const values = property.enum ?? (types.join() === 'boolean' ? [true, false] : undefined);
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
