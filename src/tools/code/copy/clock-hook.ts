/**
 * Loaded into a tool's Node process in a case's run, after whatever else is preloaded. `Date` gives the case's time.
 * Timers go on, since they use the monotonic clock.
 */
import { readFileSync } from 'node:fs';
import { clockFileOf } from './side-files';

const clockFile = clockFileOf(process.env.SPOTTER_COPY ?? '');
const caseTime = (): number => Date.parse(readFileSync(clockFile, 'utf8'));

Date.now = caseTime;
globalThis.Date = new Proxy(Date, {
  construct: (date, args, kind) => Reflect.construct(date, args.length > 0 ? args : [caseTime()], kind),
  apply: (date) => new date(caseTime()).toString(),
});
Date.prototype.constructor = Date;
