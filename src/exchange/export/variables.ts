import { hasSecretShape, looksSecret } from '../../core/secret-values';
import type { McpSource } from '../../core/tool-host';

const secretName = /key|token|secret|passw|auth|credential|cookie/i;
const reference = /(?<!\$)\$\{([A-Za-z_]\w*)\}/g;

/** The environment variables that an exported project reads, in place of whatever looks like a secret. */
export class Variables {
  /** Each one that the export made up, and the place in the agent file whose value it stands for. */
  readonly replaced = new Map<string, string>();
  /** Those that the agent file names itself. */
  readonly named = new Set<string>();
  /** Those whose values are hidden in a server's results. */
  readonly secret = new Set<string>();

  /** The variable that holds a context value, if it must not be written. */
  forContext(name: string, value: unknown): string | undefined {
    if (!looksSecret(name, value)) return undefined;
    return this.add(`CONTEXT_${name}`, `context.${name}`);
  }

  /** The server's entry, in which every value but `command` may now name variables. */
  forServer(server: McpSource['server'], entry: number): McpSource['server'] {
    const place = `tools[${entry}].mcp`;
    const table = (values: Record<string, string> | undefined, key: string): Record<string, string> | undefined =>
      values &&
      Object.fromEntries(
        Object.entries(values).map(([name, value]) => [name, this.forValue(name, value, `${place}.${key}.${name}`)]),
      );
    const plain = (text: string, isSecret: boolean, name: string, key: string): string =>
      isSecret || hasSecretShape(text)
        ? `\${${this.add(`MCP_${name}`, `${place}.${key}`)}}`
        : text.replace(/\$(?=\{[A-Za-z_]\w*\})/g, '$$$$');
    if ('url' in server)
      return {
        url: plain(server.url, server.url.includes('?'), 'URL', 'url'),
        headers: table(server.headers, 'headers'),
      };
    const args = server.args?.map((argument, at, all) => {
      const option = /^--?[\w-]+$/.exec(all[at - 1] ?? '')?.[0] ?? '';
      const isNamed = secretName.test(/^[\w-]+(?=[=:])/.exec(argument)?.[0] ?? '');
      return plain(
        argument,
        isNamed || (secretName.test(option) && !argument.startsWith('--')),
        'ARGUMENT',
        `args[${at}]`,
      );
    });
    return { command: server.command, args, env: table(server.env, 'env') };
  }

  private forValue(name: string, value: string, place: string): string {
    const written = value.replace(reference, '').replace(/^(bearer|basic|token)\s*$/i, '');
    if (written && (secretName.test(name) || hasSecretShape(written))) return `\${${this.add(`MCP_${name}`, place)}}`;
    for (const [, variable = ''] of value.matchAll(reference)) {
      this.named.add(variable);
      if (secretName.test(`${name} ${variable}`)) this.secret.add(variable);
    }
    return value;
  }

  private add(wanted: string, place: string): string {
    const stem = wanted.toUpperCase().replace(/\W/g, '_');
    let name = stem;
    for (let number = 2; this.replaced.has(name); number++) name = `${stem}_${number}`;
    this.replaced.set(name, place);
    this.secret.add(name);
    return name;
  }
}
