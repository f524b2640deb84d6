/** `{name}` is a field and `{{name}}` is that text itself. Other braces, as in JSON, are plain text. */
const placeholder = /\{\{([^{}\s"'][^{}"'\n]*)\}\}|\{([^{}\s"'][^{}"'\n]*)\}/g;

export function fieldsOf(template: string): { name: string; escaped: boolean }[] {
  return [...template.matchAll(placeholder)].map(([, escaped, field]) => ({
    name: escaped ?? field ?? '',
    escaped: escaped !== undefined,
  }));
}

/** One pass, so braces in a value stay text. */
export function fillTemplate(template: string, valueFor: (field: string) => string): string {
  return template.replace(placeholder, (_, escaped?: string, field?: string) =>
    field === undefined ? `{${escaped}}` : valueFor(field),
  );
}
