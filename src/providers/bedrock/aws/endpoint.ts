import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { ProviderError } from '../../shared/failure';
import type { Profiles } from './profiles';

/**
 * The address that the user has set in place of the region's own, if any. The SDK has the same order, but reads it from
 * the default profile whichever profile signs the call.
 */
export function configuredEndpoint(profile: string, profiles: Profiles, env: NodeJS.ProcessEnv): string | undefined {
  const settings = own(profiles, profile) ?? {};
  if ((env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS ?? settings.ignore_configured_endpoint_urls) === 'true')
    return undefined;
  const services = own(profiles, `services.${settings.services}`);
  const places: [string, string | undefined][] = [
    ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME', env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME],
    ['AWS_ENDPOINT_URL', env.AWS_ENDPOINT_URL],
    [
      t`The endpoint_url of the services section "${String(settings.services)}"`,
      services?.['bedrock_runtime.endpoint_url'],
    ],
    [t`The endpoint_url of the AWS profile "${profile}"`, settings.endpoint_url],
  ];
  const [place, url] = places.find(([, value]) => value) ?? [];
  if (url === undefined || (/^https?:\/\//i.test(url) && URL.canParse(url))) return url;
  throw new ProviderError('unreachable', t`${String(place)} is not an http or https URL. Correct it or remove it.`);
}
