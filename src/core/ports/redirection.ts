/** Turns the ways that lead a user's code to their database into ways to a checkout of it. */
export interface Redirection {
  /** The checkout's path or URL, as code is given it. */
  address: string;
  /** Variables that the code gets although Spotter's own environment may lack them. */
  variables: Record<string, string>;
  /** The passwords of the checkout and of its source, which must not be logged or shown. */
  secrets: string[];
  /** Whether a variable or an argument leads to the checkout. */
  isNamedIn(text: string): boolean;
  argument(text: string): string;
  /** The whole environment of a process that has these arguments, as they were written. */
  environment(given: Record<string, string>, args: readonly string[]): Record<string, string>;
}

/** What the start-up hooks of a process are told of a server, as JSON in `serverVariable`. */
export interface ServerRoute {
  /** A connection to one of these servers and one of these databases goes to `url`. Hosts are as `hostKey` gives them. */
  servers: [host: string, port: number][];
  databases: string[];
  /** The checkout, with its password. */
  url: string;
  /** The checkout's database. */
  copy: string;
}

export const serverVariable = 'SPOTTER_SERVER';

/** One spelling for all the names of this computer, and for its socket folders. */
export function hostKey(host: string): string {
  const name = host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
  return /^(|localhost|(::ffff:)?127(\.\d+){3}|0\.0\.0\.0|::1?|[/@].*)$/.test(name) ? 'localhost' : name;
}
