import { makers } from '../../../providers/shared/http/endpoint';

/** The variables that a service's SDKs follow. */
export interface Service {
  name: 'openai' | 'anthropic' | 'bedrock';
  /** The SDK's own comes last. Those before it are LangChain's, which falls back on the SDK's. */
  addressVariables: string[];
  keyVariables: string[];
}

export const services: Service[] = [
  {
    name: 'openai',
    addressVariables: ['OPENAI_API_BASE', makers.openai.addressVariable],
    keyVariables: [makers.openai.keyVariable],
  },
  {
    name: 'anthropic',
    addressVariables: ['ANTHROPIC_API_URL', makers.anthropic.addressVariable],
    keyVariables: [makers.anthropic.keyVariable, 'ANTHROPIC_AUTH_TOKEN'],
  },
  {
    name: 'bedrock',
    addressVariables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
    keyVariables: ['AWS_ACCESS_KEY_ID', 'AWS_BEARER_TOKEN_BEDROCK'],
  },
];

export function serviceOf(variable: string): Service | undefined {
  return services.find(({ addressVariables }) => addressVariables.includes(variable));
}

export function bedrockAddress(region: string, usesFips: boolean): string {
  const domain = region.startsWith('cn-')
    ? 'amazonaws.com.cn'
    : `amazonaws.${region.startsWith('eusc-') ? 'eu' : 'com'}`;
  return `https://bedrock-runtime${usesFips ? '-fips' : ''}.${region}.${domain}`;
}
