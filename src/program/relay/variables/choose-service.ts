import { t } from '../../../base/l10n';
import { regionName } from '../../../providers/bedrock/aws/account-resolver';
import { configuredEndpoint } from '../../../providers/bedrock/aws/endpoint';
import { ProviderError } from '../../../providers/shared/failure';
import { makers } from '../../../providers/shared/http/endpoint';
import { keysIn, signatureOf } from '../credentials';
import type { HeaderList } from '../headers';
import { bedrockAddress, type Service } from './services';
import { firstOf, regionOf, type Settings, type Variables } from './settings';

/** With a refusal, the address is one of the right kind, to which nothing may be sent. */
export interface Choice {
  address: string;
  refusal?: string;
}

/**
 * Where a request that came by this variable was meant to go. The relay's address has hidden any that the program
 * would have loaded, so a key goes to the default service only when nothing suggests that it is another's.
 */
export function chooseService(service: Service, variable: string, headers: HeaderList, settings: Settings): Choice {
  const refuse = (refusal: string): Choice => ({
    address: service.name === 'bedrock' ? bedrockAddress('us-east-1', false) : makers[service.name].address,
    refusal,
  });
  try {
    const address = meantAddress(service, variable, headers, settings);
    if (address && isAddress(address)) return { address };
    const remedy = t`Set ${variable} to the service's address before you start, or under program.env in the agent file.`;
    return refuse(
      address
        ? t`The address in ${variable} is not a plain http or https URL, so nothing was sent. ${remedy}`
        : t`Spotter cannot tell which service the program's key is for, so nothing was sent. ${remedy}`,
    );
  } catch (error) {
    if (error instanceof ProviderError) return refuse(error.message);
    throw error;
  }
}

function meantAddress(service: Service, variable: string, headers: HeaderList, settings: Settings): string | undefined {
  const { environment, profiles, namedProfile } = settings;
  const { addressVariables, keyVariables } = service;
  const files = [...settings.envFiles.values()];
  const isBedrock = service.name === 'bedrock';
  const names = [variable, ...addressVariables, ...(isBedrock ? ['AWS_ENDPOINT_URL'] : [])];

  const fallback = isBedrock
    ? configuredEndpoint(namedProfile ?? 'default', profiles, environment)
    : firstOf([environment], addressVariables.slice(-1));
  // A file that sets the variable itself would win over what it falls back on.
  const atStart = firstOf([environment], [variable]) ?? (firstOf(files, [variable]) ? undefined : fallback);
  if (atStart) return atStart;

  const keys = keysIn(headers);
  const holds = (values: (string | undefined)[]): boolean =>
    keys.length > 0 && keys.every((key) => values.some((value) => value?.trim() === key));
  const holders = files.filter((file) => holds(Object.values(file)));
  const named = new Set(holders.map((file) => firstOf([file], names)));
  if (named.size > 1) return undefined;
  const [inFile] = named;
  if (inFile) return inFile;

  // Files are often loaded together, one with the key and another with the address.
  if (firstOf([environment, ...files], names)) return undefined;
  const standard = keyVariables.map((name) => environment[name]);
  // A signature is no key, and is made again only with credentials that are the user's own.
  const isOwnKey = holders.length > 0 || holds(standard) || (isBedrock && signatureOf(headers));
  return isOwnKey ? defaultAddress(service, headers, [environment, ...holders], settings) : undefined;
}

function defaultAddress({ name }: Service, headers: HeaderList, places: Variables[], settings: Settings) {
  if (name !== 'bedrock') return makers[name].address;
  const region = signatureOf(headers)?.region ?? regionOf(places, settings) ?? '';
  const usesFips = firstOf(places, ['AWS_USE_FIPS_ENDPOINT'])?.toLowerCase() === 'true';
  return regionName.test(region) ? bedrockAddress(region, usesFips) : undefined;
}

/** A `$` is a reference to another variable, which only the program's own loader can fill in. */
function isAddress(text: string): boolean {
  return /^https?:\/\/[^/@$]+(\/[^$]*)?$/i.test(text) && URL.canParse(text);
}
