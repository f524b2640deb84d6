import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { type DatabaseSecrets, type Login, LoginNeeded } from '../../../core/ports/database-logins';
import type { ServerSource } from '../../../core/ports/database-source';
import { type Address, nameOf, parseAddress } from './address';
import { lacksPassword, passwordKeyOf, passwordLogin, tryLogin } from './logins';
import { addressInVariable } from './url-variable';

export interface FoundSource {
  source: ServerSource;
  address: Address;
}

/** Finds the servers that an agent file names. What it finds stays in memory, since it can hold a password. */
export class Sources {
  private readonly found = new Map<string, FoundSource>();

  constructor(
    readonly agentFolder: string,
    private readonly secrets?: DatabaseSecrets,
  ) {}

  /** Undefined when the source is only a setup script. */
  async addressOf(source: ServerSource): Promise<Address | undefined> {
    const written = source.urlEnv ? await this.writtenIn(source.urlEnv) : source.url && this.parse(source.url);
    if (!written) return undefined;
    const address = await this.withKeptPassword(written);
    this.found.set(nameOf(address), { source, address });
    return address;
  }

  /** Of a server for copies. Each copy has the search path of its source, so the URL's own is dropped. */
  async addressIn(variable: string): Promise<Address> {
    const { search_path: _, ...address } = await this.writtenIn(variable);
    return this.withKeptPassword(address);
  }

  /** A snapshot stores only the name of its source. The way there comes from the agent file, which is read first. */
  named(name: string): FoundSource {
    const found = this.found.get(name);
    if (found) return found;
    throw new UserError(
      () =>
        t`This conversation reads ${name}, and the agent file now names another database. Name that one again, or start a new conversation.`,
    );
  }

  /** What the host can keep for this source: whatever no variable, URL or file gives. It connects to nothing. */
  async loginsOf({ url, urlEnv, scratchUrlEnv }: ServerSource): Promise<Login[]> {
    const logins = url ? [this.parse(url)].filter(lacksPassword).map(passwordLogin) : [];
    for (const variable of [urlEnv ?? [], scratchUrlEnv ?? []].flat()) {
      const address = await addressInVariable(variable, this.agentFolder);
      if (!address) logins.push(this.urlLogin(variable));
      else if (lacksPassword(address)) logins.push(passwordLogin(address));
    }
    return logins;
  }

  private urlLogin(variable: string): Login {
    return {
      kind: 'url',
      about: variable,
      key: `url:${variable} in ${this.agentFolder}`,
      try: async (url) => {
        const address = this.parse(url);
        return tryLogin(await this.withKeptPassword(address)).then(
          () => undefined,
          (error: unknown) => {
            if (error instanceof LoginNeeded && lacksPassword(address)) return passwordLogin(address);
            throw error;
          },
        );
      },
    };
  }

  private async writtenIn(variable: string): Promise<Address> {
    const address = await addressInVariable(variable, this.agentFolder);
    if (address) return address;
    const kept = await this.secrets?.get(this.urlLogin(variable).key);
    if (kept) return this.parse(kept);
    throw new LoginNeeded(
      () =>
        t`The variable ${variable} is not set. Set it to a PostgreSQL URL, in the environment or in .env beside the agent file. In the editor, you can also run "Spotter: Set Database Password".`,
    );
  }

  private parse(url: string): Address {
    return parseAddress(url, { folder: this.agentFolder });
  }

  private async withKeptPassword(address: Address): Promise<Address> {
    const password = lacksPassword(address) && (await this.secrets?.get(passwordKeyOf(address)));
    return password ? { ...address, password } : address;
  }
}
