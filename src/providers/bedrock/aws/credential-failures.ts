import { codeOf, messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { ProviderError } from '../../shared/failure';
import type { Account, CredentialSource } from './account';
import type { Profile } from './profiles';

const turnOnMetadata = t`turn on the setting spotter.bedrock.instanceMetadata, or set SPOTTER_INSTANCE_METADATA=true`;
const transientFault =
  /\b(ECONN[A-Z]+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|TimeoutError|Throttling|TooManyRequests|ServiceUnavailable)/;

export function describeSource({ source, profile }: Pick<Account, 'source' | 'profile'>): string {
  const descriptions: Record<Account['source'], string> = {
    'api-key': 'AWS_BEARER_TOKEN_BEDROCK',
    environment: t`AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`,
    profile: t`the AWS profile "${profile}"`,
    'web-identity': 'AWS_WEB_IDENTITY_TOKEN_FILE',
    container: t`the container's credential endpoint`,
    instance: t`EC2 instance metadata`,
  };
  return descriptions[source];
}

export function noCredentials(profile: string | undefined): ProviderError {
  const cause = profile ? t`The AWS profile "${profile}" has no credentials.` : t`No AWS credentials were found.`;
  const option = profile ? profileOption(profile) : '';
  return new ProviderError(
    'no_credentials',
    t`${cause} Run "aws configure${option}" or "aws configure sso${option}", or set AWS_BEARER_TOKEN_BEDROCK to a Bedrock API key. To use an EC2 instance's role, ${turnOnMetadata}.`,
  );
}

export function unknownProfile(profile: string, known: string[]): ProviderError {
  const command = `aws configure${profileOption(profile)}`;
  return new ProviderError(
    'no_credentials',
    known.length > 0
      ? t`There is no AWS profile named "${profile}". Create it with "${command}", or set model.profile or AWS_PROFILE to one of: ${known.join(', ')}.`
      : t`There is no AWS profile named "${profile}". Create it with "${command}".`,
  );
}

export function metadataIsOff(profile: string): ProviderError {
  return new ProviderError(
    'no_credentials',
    t`The AWS profile "${profile}" takes its credentials from EC2 instance metadata, and those lookups are off. To allow them, ${turnOnMetadata}.`,
  );
}

interface Lookup {
  source: CredentialSource;
  profile: string;
  chain: Map<string, Profile>;
}

/** The SDK's text is read but never quoted: it can hold a helper's command line and output, or part of a token file. */
export function credentialFailure(error: unknown, lookup: Lookup): ProviderError {
  const text = `${codeOf(error) ?? ''} ${String(error)}`;
  const from = describeSource(lookup);
  const [root, settings] = [...lookup.chain].at(-1) ?? [lookup.profile, {}];

  if (lookup.source === 'instance') {
    return new ProviderError(
      'no_credentials',
      t`No AWS credentials were found, not even in EC2 instance metadata. Attach a role to the instance and check that AWS_EC2_METADATA_DISABLED is not set, or run "aws configure".`,
    );
  }
  if (/AccessDenied|ForbiddenException/.test(text) && !/aws login/.test(text)) {
    return new ProviderError(
      'access_denied',
      t`AWS refused the role that ${from} asks for. Check the role's name, and that you are allowed to assume it.`,
    );
  }
  if (/InvalidClientTokenId|SignatureDoesNotMatch|InvalidIdentityToken/.test(text)) {
    return new ProviderError('bad_credentials', t`AWS does not accept the credentials behind ${from}. Replace them.`);
  }
  if (/multi-factor/.test(text)) {
    return new ProviderError(
      'no_credentials',
      t`An MFA code is needed for ${from}, and Spotter cannot ask for one. Use a profile with SSO or a credential_process, or export temporary keys with "aws configure export-credentials".`,
    );
  }
  if (settings.credential_process && /credential_process|Command failed/.test(text)) {
    const expired = /returned expired credentials/.test(messageOf(error));
    return new ProviderError(
      expired ? 'expired_login' : 'no_credentials',
      expired
        ? t`The credential_process of the AWS profile "${root}" gave expired credentials. Run its command in a terminal to see why, and sign in again if it asks.`
        : t`The credential_process of the AWS profile "${root}" failed. Run its command in a terminal to see why, and sign in again if it asks.`,
    );
  }
  const code = transientFault.exec(text)?.[0];
  if (code) {
    const message = t`AWS could not be reached to get credentials from ${from} (${code}). Check your network and proxy.`;
    return new ProviderError('unreachable', message, 2);
  }
  if (/expired|sso login|aws login|reauthenticate|load token|UnauthorizedException/i.test(text)) {
    const login = settings.login_session ? 'login' : (settings.sso_session ?? settings.sso_start_url) && 'sso login';
    const remedy = login ? t`Run "${`aws ${login}${profileOption(root)}`}", then retry.` : t`Renew it, then retry.`;
    return new ProviderError('expired_login', t`The login for ${from} is missing or has expired. ${remedy}`);
  }
  const option = lookup.source === 'profile' ? profileOption(lookup.profile) : '';
  return new ProviderError(
    'no_credentials',
    t`No credentials could be had from ${from}. Run "aws sts get-caller-identity${option}" to see why.`,
  );
}

/** The name comes from an agent file and the command is there to be pasted, so only a plain name goes in. */
function profileOption(profile: string): string {
  return ` --profile ${/^[\p{L}\d_.@+:/-]+$/u.test(profile) ? profile : 'NAME'}`;
}
