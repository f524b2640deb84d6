import type { Checkout } from '../../core/ports/engine';
import type { Redirection } from '../../core/ports/redirection';

/** The copy of the one database whose rows go into the log: a file's, or a server's. */
export interface RecordedCopy {
  /** A file can become known when the program opens it. */
  readonly isKnown: boolean;
  /** Present once it has the data. */
  readonly filled: Checkout | undefined;
  /** Asked once, before the program starts. */
  redirection(): Promise<Redirection>;
  /** Gives it the data now, if the database is known. */
  fill(): Promise<void>;
  release(): Promise<void>;
}
