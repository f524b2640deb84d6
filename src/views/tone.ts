/** How much attention something deserves. Each view has its own colours for these. */
export type Tone = 'good' | 'plain' | 'warning' | 'error' | 'held';

export const toneIcons: Record<Tone, string> = {
  good: 'pass',
  plain: 'circle-slash',
  warning: 'warning',
  error: 'error',
  held: 'debug-pause',
};
