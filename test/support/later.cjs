// With --require, it is 400 days and some hours later, in every thread.
const [RealDate, shift] = [Date, 400.3 * 86_400_000];
const later = () => Math.round(performance.timeOrigin + performance.now() + shift);
globalThis.Date = new Proxy(RealDate, { construct: (date, args) => new date(...(args.length > 0 ? args : [later()])) });
RealDate.now = later;
