import { UserError } from '../../base/errors';

/** A connection failed for want of a password, or of a URL, that the user could give. */
export class LoginNeeded extends UserError {}

/** The host's store of passwords and URLs. */
export interface DatabaseSecrets {
  get(key: string): PromiseLike<string | undefined>;
}

/** A password or a URL that the host can keep for an agent's database. */
export interface Login {
  kind: 'password' | 'url';
  /** The user and the server, or the variable. */
  about: string;
  /** What it is kept by. */
  key: string;
  /** Connects with it, and rejects with the reason if that fails. A URL can lead on to the password that it lacks. */
  try(secret: string): Promise<Login | undefined>;
}
