import { useEffect, useState } from 'preact/hooks';

const tickMs = 30_000;

/** The time, for an age that must stay true on a page that is left open. */
export function useNow(): number {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = setInterval(() => redraw({}), tickMs);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
