import type { Failure, Mismatch } from '../case';

export interface Verdict {
  status: 'passed' | 'failed' | 'stale';
  failure?: Failure;
  /** From the recording. A failed run can have one too. */
  difference?: Mismatch;
  /** Why the run says nothing about the agent, as when the model could not be reached. */
  error?: string;
  /** That is because a tool which acts outside the database was not let run. */
  needsOutside?: true;
  /** A tool no longer does what the recording has it do. Asking the model again would only hide that. */
  hasBrokenTool?: true;
  advice?: string;
}
