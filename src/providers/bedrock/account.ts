import { own } from '../../base/json';
import { t } from '../../base/l10n';
import type { ModelSettings } from '../../core/ports/model';
import { Failed } from '../failed';
import type { AwsClient } from './client';
import { credentialFailure, metadataIsOff, noCredentials, unknownProfile } from './credential-failures';
import { configuredEndpoint } from './endpoint';
import { profileNames } from './profiles';
import type { Route } from './proxy';

export type Profile = Record<string, string | undefined>;
export type Profiles = Record<string, Profile>;
export type CredentialSource = 'environment' | 'profile' | 'web-identity' | 'container' | 'instance';

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** Where a call goes, and as whom. */
export interface Account {
  region: string;
  endpoint: string | undefined;
  route: Route;
  profile: string;
  source: CredentialSource | 'api-key';
  identity: Keys | { apiKey: string };
}

/** Stricter than the SDK, which takes any host label: `s3-us-west-2` would make the host somebody's bucket. */
const regionName = /^([a-z]{2}|eusc)(-[a-z]+){1,2}-\d{1,2}$/;
const credentialSetting =
  /^(aws_access_key_id|role_arn|credential_source|credential_process|login_session|sso_session|sso_start_url)$/;
const renewalMarginMs = 5 * 60_000;

/**
 * Finds the region and the credentials, in the SDK's order. It picks the link of the chain itself, because the whole
 * chain hides why a link failed, and ends at instance metadata unless a process-wide variable forbids that.
 */
export class Accounts {
  private readonly remembered = new Map<string, { inputs: string; keys: Keys }>();

  constructor(
    private readonly aws: AwsClient,
    private readonly instanceMetadata: () => boolean,
  ) {}

  async resolve(model: ModelSettings, route: Route): Promise<Account> {
    const variables = awsVariables();
    const profiles = await this.aws.readProfiles(variables);
    const named = model.profile || process.env.AWS_PROFILE || undefined;
    const profile = named ?? 'default';
    const endpoint = configuredEndpoint(profile, profiles, process.env);
    const apiKey = process.env.AWS_BEARER_TOKEN_BEDROCK?.trim();
    if (apiKey) {
      const region = await this.region(model, profile, profiles);
      return { region, endpoint, route, profile, source: 'api-key', identity: { apiKey } };
    }
    // Before the region: someone with no AWS account should not be sent to choose one.
    const source = this.source(named, profiles);
    const region = await this.region(model, profile, profiles);
    const identity = await this.keys(source, profile, region, profiles, route, variables);
    return { region, endpoint, route, profile, source, identity };
  }

  /** After AWS has refused these credentials, the next call asks their source again. */
  forget(account: Account): void {
    this.remembered.delete(account.profile);
  }

  private source(named: string | undefined, profiles: Profiles): CredentialSource {
    const { env } = process;
    const profile = named ?? 'default';
    const settings = own(profiles, profile);
    if (!named && env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY) return 'environment';
    if (named && !settings) throw unknownProfile(named, profileNames(profiles));
    if (Object.keys(settings ?? {}).some((key) => credentialSetting.test(key))) {
      if (!this.instanceMetadata() && leadsToInstanceMetadata(profile, profiles)) throw metadataIsOff(profile);
      return 'profile';
    }
    if (env.AWS_WEB_IDENTITY_TOKEN_FILE && env.AWS_ROLE_ARN) return 'web-identity';
    if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) return 'container';
    if (this.instanceMetadata()) return 'instance';
    throw noCredentials(named);
  }

  private async region(model: ModelSettings, profile: string, profiles: Profiles): Promise<string> {
    const { env } = process;
    let region = model.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || own(profiles, profile)?.region;
    if (!region && this.instanceMetadata()) region = await this.aws.instanceRegion(profile).catch(() => undefined);
    if (region && regionName.test(region)) return region;
    const cause = region ? t`${JSON.stringify(region)} is not the name of an AWS region.` : t`No AWS region is set.`;
    throw new Failed(
      'no_region',
      t`${cause} Set model.region in the agent file, or AWS_REGION, to a region such as us-east-1.`,
    );
  }

  /** A login or a helper program is asked again only when its keys run out or the user's settings change. */
  private async keys(
    source: CredentialSource,
    profile: string,
    region: string,
    profiles: Profiles,
    route: Route,
    variables: string,
  ): Promise<Keys> {
    const inputs = JSON.stringify([source, variables, profiles]);
    const last = this.remembered.get(profile);
    if (last?.inputs === inputs && !expiresSoon(last.keys)) return last.keys;
    try {
      const keys = await this.aws.keysFrom(source, profile, region, route);
      this.remembered.set(profile, { inputs, keys });
      return keys;
    } catch (error) {
      throw route.failed ?? credentialFailure(error, { source, profile, chain: sourceChain(profile, profiles) });
    }
  }
}

/** Listing the environment is slow, so each call does it once. */
function awsVariables(): string {
  const names = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
  return JSON.stringify(names.map((name) => [name, process.env[name]]));
}

function expiresSoon({ expiration }: Keys): boolean {
  return expiration !== undefined && expiration.getTime() - Date.now() < renewalMarginMs;
}

function leadsToInstanceMetadata(profile: string, profiles: Profiles): boolean {
  return [...sourceChain(profile, profiles).values()].some((link) => link.credential_source === 'Ec2InstanceMetadata');
}

/** A profile, then each profile that it takes its credentials from. */
function sourceChain(first: string, profiles: Profiles): Map<string, Profile> {
  const chain = new Map<string, Profile>();
  for (let name: string | undefined = first; name !== undefined && !chain.has(name); ) {
    const settings: Profile = own(profiles, name) ?? {};
    chain.set(name, settings);
    name = settings.source_profile;
  }
  return chain;
}
