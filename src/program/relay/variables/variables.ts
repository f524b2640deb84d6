import { credentialSetting } from '../../../providers/bedrock/aws/account-resolver';
import type { RelayOptions } from '../relay-types';
import { services } from './services';
import { firstOf, profileOf, regionOf, type Settings, type Variables } from './settings';

const dummyKey = 'spotter-dummy-key';
const awsSources = [
  'AWS_ACCESS_KEY_ID',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI',
  'AWS_CONTAINER_CREDENTIALS_FULL_URI',
];

/** A hooked program that calls its own service gets no address and no key, which would win over its `.env`. */
export function variablesFor(relay: string, options: RelayOptions, settings: Settings): Record<string, string> {
  const { isHooked, passesOn } = options;
  const names = services.flatMap(({ addressVariables }) => addressVariables);
  const addresses = Object.fromEntries(names.map((name) => [name, `${relay}/${name}`]));
  return {
    SPOTTER_RELAY: relay,
    // The Agents SDK sends its traces straight to OpenAI, and those of a replay would be false.
    OPENAI_AGENTS_DISABLE_TRACING: '1',
    // Two of LangChain's async streams would time out during a stop, in spite of the filler.
    LANGCHAIN_OPENAI_STREAM_CHUNK_TIMEOUT_S: '0',
    ...(!(isHooked && passesOn) && { ...addresses, ...proxyExemption(settings) }),
    ...(!passesOn && dummies(settings, options.instanceMetadata?.() ?? false)),
  };
}

/** Only where there is a proxy variable: with NO_PROXY alone, Python would ignore the system's proxy. */
function proxyExemption({ environment, envFiles }: Settings): Record<string, string> {
  const places = [environment, ...envFiles.values()];
  if (!firstOf(places, ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'])) return {};
  const exempt = (names: string[]): string => {
    const hosts = firstOf(places, names);
    return hosts === '*' ? hosts : [hosts, '127.0.0.1'].filter(Boolean).join(',');
  };
  const upper = { NO_PROXY: exempt(['NO_PROXY', 'no_proxy']) };
  return process.platform === 'win32' ? upper : { ...upper, no_proxy: exempt(['no_proxy', 'NO_PROXY']) };
}

/** SDKs send nothing without a key. A real one is never hidden, since the program's tools may need it. */
function dummies(settings: Settings, usesInstanceMetadata: boolean): Record<string, string> {
  const places: Variables[] = [settings.environment, settings.envFiles.get('.env') ?? {}];
  const keys = services.flatMap(({ name, keyVariables }) =>
    name === 'bedrock' || firstOf(places, keyVariables) ? [] : [[keyVariables[0], dummyKey]],
  );
  const hasAwsKeys =
    usesInstanceMetadata ||
    firstOf(places, awsSources) ||
    Object.keys(profileOf(settings)).some((name) => credentialSetting.test(name));
  const awsKeys = { AWS_ACCESS_KEY_ID: 'SPOTTERDUMMYKEYID', AWS_SECRET_ACCESS_KEY: dummyKey };
  return {
    ...Object.fromEntries(keys),
    ...(!hasAwsKeys && { ...awsKeys, AWS_EC2_METADATA_DISABLED: 'true' }),
    ...(!regionOf(places, settings) && { AWS_REGION: 'us-east-1', AWS_DEFAULT_REGION: 'us-east-1' }),
  };
}
