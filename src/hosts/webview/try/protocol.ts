import type { Tone } from '../../../views/tone';
import type { FormField } from '../../../views/try-form';
import type { ResultView } from '../protocol';

export type { FormField };

export interface TryResult {
  state: { text: string; tone: Tone };
  arguments: string;
  result: ResultView;
  /** How to give the tool a value that another tool sets. */
  advice?: string;
}

export interface TryView {
  name: string;
  description?: string;
  fields: FormField[];
  isRewound: boolean;
  isRunning: boolean;
  /** `isOld` means that the tool has been edited since this result. */
  last?: TryResult & { isOld: boolean };
}

export type TryRequest = { type: 'run'; tool: string; values: [name: string, text: string][] } | { type: 'stop' };
