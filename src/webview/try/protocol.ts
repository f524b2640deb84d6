import type { FormField } from '../../conversation/try-form';
import type { ResultView, Tone } from '../protocol';

export type { FormField };

export interface TryView {
  name: string;
  description?: string;
  fields: FormField[];
  isRewound: boolean;
  isRunning: boolean;
  /** It is old once the tool has been edited. */
  last?: { state: { text: string; tone: Tone }; arguments: string; result: ResultView; isOld: boolean };
}

export type TryRequest = { type: 'run'; tool: string; values: [name: string, text: string][] } | { type: 'stop' };
