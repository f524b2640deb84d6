import type { Profiles } from './account';

/** The SDK lists the files' other sections among the profiles. `default` comes first, and the rest keep their order. */
export function profileNames(profiles: Profiles): string[] {
  return Object.keys(profiles)
    .filter((name) => !/^(sso-session|services)\./.test(name))
    .sort((a, b) => Number(b === 'default') - Number(a === 'default'));
}
