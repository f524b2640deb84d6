import { afterEach, expect, test, vi } from 'vitest';
import { retryWhileBusy, retryWhileBusySync } from '../../src/base/files/busy-files';

afterEach(() => vi.restoreAllMocks());

function failing(code: string, times: number) {
  return vi.fn(() => {
    if (times-- > 0) throw Object.assign(new Error(code), { code });
    return 'done';
  });
}

test.for([
  ['win32', 'EBUSY', 2, 'done', 3],
  ['win32', 'EPERM', 99, 'EPERM', 8],
  ['win32', 'ENOENT', 1, 'ENOENT', 1],
  ['linux', 'EPERM', 1, 'EPERM', 1],
])('on %s, %s %i times ends as %s after %i attempts', async ([platform, code, times, end, attempts]) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  for (const attempt of [
    (action) => retryWhileBusy(async () => action()),
    async (action) => retryWhileBusySync(action),
  ]) {
    const action = failing(code, times);
    expect(await attempt(action).catch((error) => error.code)).toBe(end);
    expect(action).toHaveBeenCalledTimes(attempts);
  }
});
