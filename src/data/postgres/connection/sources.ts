import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { ServerSource } from '../../../core/ports/database-source';
import { type Address, nameOf, parseAddress } from './address';

export interface FoundSource {
  source: ServerSource;
  address: Address;
}

/** Finds the servers that an agent file names. What it finds stays in memory, since it can hold a password. */
export class Sources {
  private readonly found = new Map<string, FoundSource>();

  constructor(readonly agentFolder: string) {}

  /** Undefined when the source is only a setup script. */
  async addressOf(source: ServerSource): Promise<Address | undefined> {
    const address = source.urlEnv ? await this.addressIn(source.urlEnv) : source.url && parseAddress(source.url);
    if (!address) return undefined;
    this.found.set(nameOf(address), { source, address });
    return address;
  }

  async addressIn(variable: string): Promise<Address> {
    const url = process.env[variable];
    if (!url) throw new UserError(t`The variable ${variable} is not set. Set it to a PostgreSQL URL.`);
    return parseAddress(url);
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
}
