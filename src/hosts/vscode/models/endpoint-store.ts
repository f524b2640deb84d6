import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { type Endpoints, normalizeEndpoint } from '../../../providers/shared/accepted-endpoints';

/** Each address has an entry of its own, so that two windows cannot overwrite each other's. */
const prefix = 'endpoint:';

/** The addresses that the user has accepted, and their keys. No file of a workspace can reach either. */
export class EndpointStore implements Endpoints {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange: vscode.Event<void> = this.changed.event;

  constructor(
    private readonly globalState: vscode.Memento,
    private readonly secrets: vscode.SecretStorage,
  ) {}

  get addresses(): string[] {
    const entries = this.globalState.keys().filter((entry) => entry.startsWith(prefix));
    return entries.map((entry) => entry.slice(prefix.length)).sort();
  }

  async accepted(baseUrl: string): Promise<{ key?: string } | undefined> {
    const address = normalizeEndpoint(baseUrl);
    if (!address || !this.globalState.get(prefix + address)) return undefined;
    return { key: await this.secrets.get(prefix + address) };
  }

  /** With no key, one that is already stored stays. */
  async accept(baseUrl: string, key?: string): Promise<void> {
    const entry = entryOf(baseUrl);
    if (key) await this.secrets.store(entry, key);
    await this.globalState.update(entry, true);
    this.changed.fire();
  }

  async forget(baseUrl: string): Promise<void> {
    const entry = entryOf(baseUrl);
    await this.secrets.delete(entry);
    await this.globalState.update(entry, undefined);
    this.changed.fire();
  }
}

function entryOf(baseUrl: string): string {
  const address = normalizeEndpoint(baseUrl);
  if (!address) throw new UserError(t`An endpoint is an http or https address with no user name, password or query.`);
  return prefix + address;
}
