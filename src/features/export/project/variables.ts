import { existsSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { variableReference } from '../../../base/processes/variables';
import { hasSecretShape, isCredentialName, looksSecret } from '../../../base/secret-values';

/** The project's toolkit fills it in with the path of its database. */
export const projectDatabase = `\${AGENT_DB}`;

type Table = Record<string, string>;

/** The environment variables that an exported project reads, in place of whatever looks like a secret. */
export class Variables {
  /** Each variable that the export added, and the place in the agent file whose value it replaces. */
  readonly replaced = new Map<string, string>();
  /** Those that the agent file names itself. */
  readonly named = new Set<string>();
  /** Those whose values are hidden in what code returns. */
  readonly secret = new Set<string>();
  /** For each secret context value, the variable that holds it. */
  readonly context = new Map<string, string>();

  forContext(name: string, value: unknown): void {
    if (looksSecret(name, value)) this.context.set(name, this.add(`CONTEXT_${name}`, `context.${name}`));
  }

  forAddress<T extends { url: string; headers?: Table }>(address: T, place: string): T {
    const { url, headers } = address;
    // A query may hold a key under any name, unless variables are all that it holds.
    const [path = '', ...query] = url.split(/[?&]/);
    const hasQuery = query.some((pair) => !/^[\w-]+=\$\{[\w:]+\}$/.test(pair));
    const isSecret = hasQuery || this.holdsSecret(path, '');
    if (!isSecret) for (const pair of query) this.keep(pair, pair.split('=')[0] ?? '');
    return {
      ...address,
      url: isSecret ? this.replaceWithVariable(url, 'MCP_URL', `${place}.url`) : this.keep(url, ''),
      headers: headers && this.forTable(headers, `${place}.headers`, 'MCP'),
    };
  }

  forArguments(args: string[], place: string): string[] {
    return args.map((argument, at) => {
      const [, start = '', value = argument] = /^([\w-]+[=:] ?)(?!\/\/)(.*)$/s.exec(argument) ?? [];
      const option = argument.startsWith('--') ? '' : (/^--?[\w-]+$/.exec(args[at - 1] ?? '')?.[0] ?? '');
      const [name, text] = isCredentialName(option) ? [option, argument] : [start.replace(/[=:] ?$/, ''), value];
      const isSecret = this.holdsSecret(text, name) || (!isCredentialName(name) && hasSecretShape(start));
      return isSecret
        ? this.replaceWithVariable(argument, 'MCP_ARGUMENT', `${place}[${at}]`)
        : this.keep(argument, name);
    });
  }

  /** The names of added variables begin with `prefix`. */
  forTable(values: Table, place: string, prefix: string): Table {
    const forValue = (name: string, value: string): string =>
      this.holdsSecret(value, name)
        ? this.replaceWithVariable(value, `${prefix}_${name}`, `${place}.${name}`)
        : this.keep(value, name);
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, forValue(name, value)]));
  }

  /** Notes the variables in a value that is written as it is. `name` is that of what takes it. */
  keep(value: string, name: string): string {
    for (const [whole, variable = '', fallback] of value.matchAll(variableReference)) {
      if (whole === projectDatabase) continue;
      if (fallback === undefined) this.named.add(variable);
      if (isCredentialName(name) || isCredentialName(variable)) this.secret.add(variable);
    }
    return value;
  }

  private holdsSecret(value: string, name: string): boolean {
    const references = [...value.matchAll(variableReference)];
    if (references.some(([, variable = '', fallback]) => fallback && isCredentialName(variable))) return true;
    const written = value.replace(variableReference, '$2').replace(/^(bearer|basic|token)\s*$/i, '');
    const isNamed = isCredentialName(name) && !value.includes(projectDatabase);
    return written !== '' && (isNamed || hasSecretShape(withoutKnownFolder(written)));
  }

  private replaceWithVariable(value: string, wanted: string, place: string): string {
    // Set to the value in the agent file, the variable would name the user's own database.
    if (value.includes(projectDatabase))
      throw new UserError(
        t`${place} holds both the database's path and what looks like a secret. Give each its own value.`,
      );
    const name = this.add(wanted, place);
    this.secret.add(name);
    return `\${${name}}`;
  }

  private add(wanted: string, place: string): string {
    const stem = wanted.toUpperCase().replace(/\W/g, '_');
    let name = stem;
    for (let number = 2; this.replaced.has(name); number++) name = `${stem}_${number}`;
    this.replaced.set(name, place);
    return name;
  }
}

/** A folder that exists, such as the agent file's, is no secret however its name looks. */
function withoutKnownFolder(text: string): string {
  let folder = text;
  while (isAbsolute(folder) && !existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder);
  return isAbsolute(folder) ? text.slice(folder.length) : text;
}
