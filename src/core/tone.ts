/** How a state looks, in every view. */
export type Tone = 'good' | 'plain' | 'warning' | 'error' | 'held';

export const toneIcons: Record<Tone, string> = {
  good: 'pass',
  plain: 'circle-slash',
  warning: 'warning',
  error: 'error',
  held: 'debug-pause',
};
