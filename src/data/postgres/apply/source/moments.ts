import type { Cell } from '../../../../core/log/rows';

/** Room for an apply's own duration, and for two servers' clocks. */
export const slackMs = 300_000;

const timestamp = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d(?::\d\d)?)?)?$/;

/** In milliseconds, for a date, a timestamp, or a number that could be a Unix time. No zone is read as UTC. */
export function momentOf(cell: Cell | undefined): number | undefined {
  if (typeof cell === 'number') return [cell * 1000, cell].find((ms) => ms > 1e12 && ms < 4e12);
  const [, day, time = '00:00:00', zone = 'Z'] = (typeof cell === 'string' && timestamp.exec(cell)) || [];
  return (day && Date.parse(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`)) || undefined;
}

/** The timestamps inside a longer text, such as a row that an audit trigger has turned into JSON. */
export const timestampsInText = /\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?/g;

export function isNear(cell: Cell | undefined, moments: (number | undefined)[]): boolean {
  const moment = momentOf(cell);
  return moment !== undefined && moments.some((each) => each !== undefined && Math.abs(each - moment) <= slackMs);
}
