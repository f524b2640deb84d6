import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { variableReference } from '../../../base/processes/environment';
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

  forAddress({ url, headers }: { url: string; headers?: Table }, place: string): { url: string; headers?: Table } {
    const isSecret = url.includes('?') || hasSecretShape(url);
    return {
      url: isSecret ? this.replaceWithVariable(url, 'MCP_URL', `${place}.url`) : url.replace(variableReference, '$$$&'),
      headers: headers && this.forTable(headers, `${place}.headers`, 'MCP'),
    };
  }

  forArguments(args: string[], place: string): string[] {
    return args.map((argument, at) => {
      const option = /^--?[\w-]+$/.exec(args[at - 1] ?? '')?.[0] ?? '';
      const isNamed =
        isCredentialName(/^[\w-]+(?=[=:])/.exec(argument)?.[0] ?? '') ||
        (isCredentialName(option) && !argument.startsWith('--'));
      const isSecret = hasSecretShape(argument) || (isNamed && !argument.includes(projectDatabase));
      return isSecret ? this.replaceWithVariable(argument, 'MCP_ARGUMENT', `${place}[${at}]`) : argument;
    });
  }

  /** The names of added variables begin with `prefix`. */
  forTable(values: Table, place: string, prefix: string): Table {
    const forValue = (name: string, value: string): string => {
      const written = value.replace(variableReference, '').replace(/^(bearer|basic|token)\s*$/i, '');
      if (written && (hasSecretShape(written) || (isCredentialName(name) && !value.includes(projectDatabase))))
        return this.replaceWithVariable(value, `${prefix}_${name}`, `${place}.${name}`);
      for (const [whole, variable = ''] of value.matchAll(variableReference)) {
        if (whole === projectDatabase) continue;
        this.named.add(variable);
        if (isCredentialName(name) || isCredentialName(variable)) this.secret.add(variable);
      }
      return value;
    };
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, forValue(name, value)]));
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
