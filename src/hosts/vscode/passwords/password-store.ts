import type * as vscode from 'vscode';
import type { DatabaseSecrets } from '../../../core/ports/database-logins';

/** Each secret has an entry of its own, so that two windows cannot overwrite each other's. */
const prefix = 'database:';

/** The passwords and URLs of databases. The global state has only their keys, since secret storage lists none. */
export class PasswordStore implements DatabaseSecrets {
  constructor(private readonly context: Pick<vscode.ExtensionContext, 'globalState' | 'secrets'>) {}

  get keys(): string[] {
    const entries = this.context.globalState.keys().filter((entry) => entry.startsWith(prefix));
    return entries.map((entry) => entry.slice(prefix.length)).sort();
  }

  /** Secret storage can ask the user to unlock a keyring, so it is opened only for what is there. */
  async get(key: string): Promise<string | undefined> {
    return this.context.globalState.get(prefix + key) ? this.context.secrets.get(prefix + key) : undefined;
  }

  async keep(key: string, secret: string): Promise<void> {
    await this.context.secrets.store(prefix + key, secret);
    await this.context.globalState.update(prefix + key, true);
  }

  async forget(key: string): Promise<void> {
    await this.context.secrets.delete(prefix + key);
    await this.context.globalState.update(prefix + key, undefined);
  }
}
