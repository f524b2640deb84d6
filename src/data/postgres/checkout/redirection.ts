import { UserError } from '../../../base/errors';
import { readEnvFiles } from '../../../base/files/env-files';
import { isSecretName } from '../../../base/secret-values';
import { isPostgresUrl } from '../../../base/server-url';
import type { ServerSource } from '../../../core/ports/database-source';
import { type Redirection, type ServerRoute, serverVariable } from '../../../core/ports/redirection';
import { type Address, parseAddress } from '../connection/address';
import { parseConnectionString } from '../connection/connection-string';
import { variables as variableNames } from '../connection/keywords';
import type { Sources } from '../connection/sources';
import { likeUrl, settingsOf } from './clone-url';
import { leadsTo, serversAndNumbersOf, serversOf } from './same-database';

type Variables = Record<string, string>;

const urlInText = /(jdbc:)?postgres(ql)?(\+\w+)?:\/\/[^\s"']+/gi;
/** With any of these, a client that is given no address has one. */
const placeVariable = /^PG(HOST|HOSTADDR|DATABASE|SERVICE)$/;
const connectionVariable =
  /^PG(HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD|SERVICE|SSL\w*|REQUIRE\w+|CHANNELBINDING|GSS\w+|TARGETSESSIONATTRS)$/;
const withheld = 'withheld-by-spotter';

/** `url` is the checkout's. Where the source is not known, as in a case's run in CI, its variable is still set. */
export async function redirectionTo(url: string, source: ServerSource, sources: Sources): Promise<Redirection> {
  const from = await sources.addressOf(source).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  const inFiles = [...(await readEnvFiles(sources.agentFolder)).values()].reverse();
  const original = from && { address: from, servers: await serversAndNumbersOf(from) };
  return new ServerRedirection(url, source, original || undefined, Object.assign({}, ...inFiles));
}

class ServerRedirection implements Redirection {
  readonly address: string;
  readonly variables: Variables;
  readonly secrets: string[];
  private readonly clone: Address;

  /** `inFiles` has the variables of `.env` and the like, which the code may load for itself. */
  constructor(
    private readonly url: string,
    private readonly source: ServerSource,
    private readonly original: { address: Address; servers: ServerRoute['servers'] } | undefined,
    inFiles: Variables,
  ) {
    this.clone = parseConnectionString(url);
    this.address = this.like('', process.env);
    // Code can read the source's for itself, as from `.env`.
    const passwords = [this.clone.password, original?.address.password];
    this.secrets = passwords.flatMap((password) => (password ? [password, encodeURIComponent(password)] : []));
    const { urlEnv } = source;
    const unset = Object.entries(inFiles).filter(([name]) => process.env[name] === undefined);
    const swapped = unset.map(([name, text]) => [name, this.swap(text, this.clone, process.env)] as const);
    this.variables = Object.fromEntries(swapped.filter(([name, text]) => text !== inFiles[name]));
    if (urlEnv) this.variables[urlEnv] = this.like(process.env[urlEnv] ?? inFiles[urlEnv] ?? '', process.env);
  }

  isNamedIn(text: string): boolean {
    return text.includes(this.clone.dbname ?? this.url);
  }

  /** Anyone on this computer can read a command line, so the password goes in PGPASSWORD. */
  argument(text: string): string {
    const { password: _, ...clone } = this.clone;
    return this.swap(text, clone, process.env);
  }

  environment(given: Variables, args: readonly string[]): Variables {
    const { scratchUrlEnv, urlEnv } = this.source;
    const scratch = scratchUrlEnv && scratchUrlEnv !== urlEnv && process.env[scratchUrlEnv];
    const isOurs = !this.namesAnother(given);
    const kept = Object.entries(given).flatMap(([name, text]) => {
      const swapped = this.holdsPassword(name, text) && isOurs ? withheld : this.swap(text, this.clone, given);
      return swapped === scratch || (isOurs && connectionVariable.test(name)) ? [] : [[name, swapped]];
    });
    const { password } = this.clone;
    return {
      ...Object.fromEntries(kept),
      ...(isOurs && hasPlace(given) && variablesOf(this.clone)),
      ...(password && args.some((arg) => this.argument(arg) !== arg) && { PGPASSWORD: password }),
      [serverVariable]: JSON.stringify(this.route()),
    };
  }

  /** The clone's own names are listed too, since code may add TLS or a password of its own to the URL that it gets. */
  private route(): ServerRoute {
    const { dbname: copy = '' } = this.clone;
    return {
      servers: [...(this.original?.servers ?? []), ...serversOf(parseAddress(this.url, { environment: {} }))],
      databases: [this.original?.address.dbname ?? copy, copy],
      url: this.url,
      copy,
    };
  }

  private swap(text: string, clone: Address, environment: NodeJS.ProcessEnv): string {
    const leadsToSource = (each: string): boolean => this.isSource(each.replace(/^jdbc:/, ''), environment);
    if ((isPostgresUrl(text) || /(^|\s)dbname\s*=/.test(text)) && leadsToSource(text))
      return this.like(text, environment, clone);
    return text.replace(urlInText, (url) => (leadsToSource(url) ? this.like(url, environment, clone) : url));
  }

  private like(written: string, environment: NodeJS.ProcessEnv, clone = this.clone): string {
    if (/^\s*\w+\s*=/.test(written)) return settingsOf(clone);
    return likeUrl(written.trim(), clone, Boolean(environment.PGSSLMODE) && this.namesAnother(environment));
  }

  private isSource(text: string, environment: NodeJS.ProcessEnv): boolean {
    const { servers, address } = this.original ?? {};
    return !!servers && leadsTo(text, servers, address?.dbname ?? '', environment);
  }

  /** Whether the PG variables are those of another database. Otherwise they are the source's, and would break the clone. */
  private namesAnother(environment: NodeJS.ProcessEnv): boolean {
    const PGDATABASE = environment.PGDATABASE ?? this.original?.address.dbname;
    return hasPlace(environment) && !this.isSource('postgresql://', { ...environment, PGDATABASE });
  }

  /** As in DB_PASSWORD. It keeps a value, since code may fail without one, and the hooks supply the clone's. */
  private holdsPassword(name: string, text: string): boolean {
    return text === this.original?.address.password && isSecretName(name) && /PG|POSTGRES|DB|DATABASE|SQL/i.test(name);
  }
}

function hasPlace(environment: NodeJS.ProcessEnv): boolean {
  return Object.entries(environment).some(([name, text]) => text && placeVariable.test(name));
}

function variablesOf(address: Address): Variables {
  return Object.fromEntries(
    Object.entries(variableNames).flatMap(([key, name]) => (address[key] ? [[name, address[key]]] : [])),
  );
}
