import { own } from '../../../base/json';

export type Profile = Record<string, string | undefined>;
export type Profiles = Record<string, Profile>;

/** The SDK lists the files' other sections among the profiles. `default` comes first, and the rest keep their order. */
export function profileNames(profiles: Profiles): string[] {
  return Object.keys(profiles)
    .filter((name) => !/^(sso-session|services)\./.test(name))
    .sort((a, b) => Number(b === 'default') - Number(a === 'default'));
}

/** A profile, then each profile that it takes its credentials from. */
export function sourceChain(first: string, profiles: Profiles): Map<string, Profile> {
  const chain = new Map<string, Profile>();
  for (let name: string | undefined = first; name !== undefined && !chain.has(name); ) {
    const settings: Profile = own(profiles, name) ?? {};
    chain.set(name, settings);
    name = settings.source_profile;
  }
  return chain;
}
