/**
 * Loaded into a tool's Node process in a case's run, after whatever else is preloaded. `Date` gives the case's time.
 * Timers go on, since they use the monotonic clock.
 */
const held = Date.parse(process.env.SPOTTER_NOW ?? '');

Date.now = (): number => held;
globalThis.Date = new Proxy(Date, {
  construct: (date, args, kind) => Reflect.construct(date, args.length > 0 ? args : [held], kind),
  apply: (date) => new date(held).toString(),
});
Date.prototype.constructor = Date;

export {};
