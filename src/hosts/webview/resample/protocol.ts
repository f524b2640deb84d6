import type { ResampleView } from '../../../features/resample/view';

export type { ChoiceRow, ResampleView } from '../../../features/resample/view';

export interface ResamplePageView extends ResampleView {
  times: number;
  maxTimes: number;
  /** How many replies each side has. */
  replies: number[];
  /** What one call is likely to cost, in US dollars, where the recorded step and the price tell. */
  callCost?: number;
  /** Present while the model is being asked. */
  progress?: { done: number; total: number };
  /** Why today's file cannot be used. */
  problem?: string;
}

export type ResampleRequest =
  { type: 'ask'; times: number; afresh: boolean } | { type: 'stop' | 'openStep' | 'openAgentFile' };
