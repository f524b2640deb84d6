import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseKnownFiles } from '@smithy/core/config';
import { readEnvFiles } from '../../../base/files/env-files';
import { own } from '../../../base/json';
import type { Keys } from '../../../providers/bedrock/aws/account';
import type { Profile, Profiles } from '../../../providers/bedrock/aws/profiles';

export type Variables = Record<string, string | undefined>;

/** Where a program may find its addresses and keys. It holds credentials, and is never logged. */
export interface Settings {
  environment: Variables;
  /** By name, `.env` and the like in its folder. Whether the program loads one cannot be known. */
  envFiles: Map<string, Variables>;
  profiles: Profiles;
  namedProfile: string | undefined;
}

export async function readSettings(folder: string, environment: Variables): Promise<Settings> {
  const envFiles = await readEnvFiles(folder);
  const home = environment.HOME || environment.USERPROFILE || homedir();
  const awsFile = (variable: string, name: string): string =>
    resolve(folder, environment[variable]?.replace(/^~(?=\/)/, home) || join(home, '.aws', name));
  const profiles = await parseKnownFiles({
    filepath: awsFile('AWS_SHARED_CREDENTIALS_FILE', 'credentials'),
    configFilepath: awsFile('AWS_CONFIG_FILE', 'config'),
    ignoreCache: true,
  }).catch(() => ({}));
  const namedProfile = firstOf([environment, envFiles.get('.env') ?? {}], ['AWS_PROFILE', 'AWS_DEFAULT_PROFILE']);
  return { environment, envFiles, profiles, namedProfile };
}

/** The first value that is not blank. */
export function firstOf(places: Variables[], names: string[]): string | undefined {
  return places.flatMap((place) => names.map((name) => place[name]?.trim())).find(Boolean);
}

export function profileOf({ profiles, namedProfile }: Settings): Profile {
  return own(profiles, namedProfile ?? 'default') ?? {};
}

/** The region that the variables in these places give, or else the profile. */
export function regionOf(places: Variables[], settings: Settings): string | undefined {
  return firstOf(places, ['AWS_REGION', 'AWS_DEFAULT_REGION']) ?? profileOf(settings).region;
}

export function writtenAwsKeys({ environment, envFiles, profiles }: Settings): Keys[] {
  return [environment, ...envFiles.values(), ...Object.values(profiles)].flatMap((place) => {
    const accessKeyId = firstOf([place], ['AWS_ACCESS_KEY_ID', 'aws_access_key_id']);
    const secretAccessKey = firstOf([place], ['AWS_SECRET_ACCESS_KEY', 'aws_secret_access_key']);
    return accessKeyId && secretAccessKey ? [{ accessKeyId, secretAccessKey }] : [];
  });
}
