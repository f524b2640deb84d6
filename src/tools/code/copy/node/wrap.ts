type Methods = Record<string, unknown>;

/** Puts `around` in place of each of these methods that the target has. */
export function wrap(
  target: object,
  names: string[],
  around: (call: (args: unknown[]) => unknown, args: unknown[]) => unknown,
): void {
  for (const name of names) {
    const method = (target as Methods)[name];
    if (typeof method !== 'function') continue;
    const value = function (this: unknown, ...args: unknown[]): unknown {
      return around((given) => method.apply(this, given), args);
    };
    Object.defineProperty(target, name, { value, writable: true, configurable: true });
  }
}
