/** Fills in the variables that an entry's `env`, arguments, address and headers name. */
import { settings } from '../settings.ts';

/** A tool's `env` changes this process's variables, and must not feed on itself. */
const atStart = { ...process.env };

/** A name in braces after $ takes that variable, and AGENT_DB is always this project's database. $$ keeps the text. */
export function fillIn(template: string): string {
  return template.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (whole, isEscaped: string, name: string) => {
    if (isEscaped) return whole.slice(1);
    const value = name === 'AGENT_DB' ? settings.database : (atStart[name] ?? process.env[name]);
    if (value === undefined) throw new Error(`It needs the variable ${name}, which is not set`);
    return value;
  });
}

export function fillAll(templates: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(templates).map(([name, template]) => [name, fillIn(template)]));
}
