import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { ModelSettings } from '../../../core/ports/model';
import { ProviderError } from '../../shared/failure';
import type { Account, CredentialSource, Keys } from './account';
import type { AwsClient } from './client';
import { credentialFailure, metadataIsOff, noCredentials, unknownProfile } from './credential-failures';
import { configuredEndpoint } from './endpoint';
import { type Profiles, profileNames, sourceChain } from './profiles';
import type { ProxyRules } from './proxy';

/** Stricter than the SDK, which takes any host label: `s3-us-west-2` would make the host somebody's bucket. */
export const regionName = /^([a-z]{2}|eusc)(-[a-z]+){1,2}-\d{1,2}$/;
export const credentialSetting =
  /^(aws_access_key_id|role_arn|credential_source|credential_process|login_session|sso_session|sso_start_url)$/;
const renewalMarginMs = 5 * 60_000;

/**
 * Finds the region and the credentials, in the SDK's order. It chooses the credential source itself, because the SDK's
 * default chain hides why a source failed, and ends at instance metadata unless a process-wide variable forbids that.
 */
export class AccountResolver {
  /** By profile. `inputs` are the settings that the keys were got with. */
  private readonly remembered = new Map<string, { inputs: string; keys: Keys }>();

  constructor(
    private readonly aws: AwsClient,
    private readonly instanceMetadata: () => boolean,
    private readonly proxyRules: ProxyRules,
  ) {}

  async resolve(model: ModelSettings): Promise<Account> {
    const profiles = await this.aws.readProfiles();
    const fingerprint = JSON.stringify([awsVariables(), profiles]);
    const named = model.profile || process.env.AWS_PROFILE || undefined;
    const profile = named ?? 'default';
    const endpoint = configuredEndpoint(profile, profiles, process.env);
    const apiKey = process.env.AWS_BEARER_TOKEN_BEDROCK?.trim() ?? '';
    // Before the region: someone with no AWS account should not be sent to choose one.
    const source = apiKey ? 'api-key' : this.source(named, profiles);
    const region = await this.region(model, profile, profiles);
    const identity =
      source === 'api-key' ? { apiKey } : await this.keys(source, profile, region, profiles, fingerprint);
    // Throws for a proxy that cannot be used, so that this is reported before anything is sent.
    const proxy = this.proxyRules.proxyFor(new URL(endpoint ?? `https://bedrock-runtime.${region}.amazonaws.com`));
    return { region, endpoint, proxy, profile, source, identity, fingerprint };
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
    throw new ProviderError(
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
    fingerprint: string,
  ): Promise<Keys> {
    const inputs = source + fingerprint;
    const last = this.remembered.get(profile);
    if (last?.inputs === inputs && !expiresSoon(last.keys)) return last.keys;
    try {
      const keys = await this.aws.keysFrom(source, profile, region);
      this.remembered.set(profile, { inputs, keys });
      return keys;
    } catch (error) {
      if (error instanceof ProviderError) throw error;
      throw credentialFailure(error, { source, profile, chain: sourceChain(profile, profiles) });
    }
  }
}

function awsVariables(): [string, string | undefined][] {
  return Object.keys(process.env)
    .filter((name) => name.startsWith('AWS_'))
    .map((name) => [name, process.env[name]]);
}

function expiresSoon({ expiration }: Keys): boolean {
  return expiration !== undefined && expiration.getTime() - Date.now() < renewalMarginMs;
}

function leadsToInstanceMetadata(profile: string, profiles: Profiles): boolean {
  return [...sourceChain(profile, profiles).values()].some((link) => link.credential_source === 'Ec2InstanceMetadata');
}
