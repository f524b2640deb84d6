/**
 * Loaded into a tool's or a program's Node process in a case's run, after whatever else is preloaded.
 * `Date` gives the case's time. Timers go on, since they use the monotonic clock.
 */
import { caseTime } from './node/host-link';

const caseMs = (): number => Date.parse(caseTime());

Date.now = caseMs;
globalThis.Date = new Proxy(Date, {
  construct: (date, args, kind) => Reflect.construct(date, args.length > 0 ? args : [caseMs()], kind),
  apply: (date) => new date(caseMs()).toString(),
});
Date.prototype.constructor = Date;
