import type { Failure, Mismatch } from '../case';

export interface Verdict {
  status: 'passed' | 'failed' | 'stale';
  failure?: Failure;
  /** How the run differs from the recording. A failed run can have a difference too. */
  difference?: Mismatch;
  /** Why the run says nothing about the agent, as when the model could not be reached. */
  error?: string;
  /** The error is that a tool which acts outside the database was stubbed. */
  needsOutside?: true;
  /** A tool behaves differently from the recording. Asking the model again would only hide that. */
  hasBrokenTool?: true;
  advice?: string;
  /** What the user must know, even if it passed. */
  warnings?: string[];
}
