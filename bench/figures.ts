/** One measured figure, beside its target if it has one. */
export interface Figure {
  what: string;
  measured: string;
  target?: string;
  met?: boolean;
}

/** Where to save CPU profiles, if anywhere. */
export const profileFolder = process.env.SPOTTER_BENCH_PROFILE;

export function median(samples: number[]): number {
  return [...samples].sort((a, b) => a - b)[Math.floor(samples.length / 2)] ?? Number.NaN;
}

export function atMost(what: string, value: number, limit: number, unit: string, detail = ''): Figure {
  const digits = unit === 'x' || value < 10 ? 2 : 0;
  const measured = `${value.toFixed(digits)}${unit}${detail && ` (${detail})`}`;
  return { what, measured, target: `${limit}${unit}`, met: value <= limit };
}

export function figureText({ what, measured, target, met }: Figure): string {
  return `${what}: ${measured}${target ? `; target ${target}, ${met ? 'met' : 'MISSED'}` : ''}`;
}
