/** How many times slower the browser's CPU is made. */
export const throttle = Number(process.env.SPOTTER_THROTTLE ?? 1);

/** How long a test waits for something to show. */
export const patienceAt = (rate: number) => (rate > 1 ? 90_000 : 30_000);
export const patienceMs = patienceAt(throttle);
