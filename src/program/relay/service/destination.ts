import { unescape as decodeLeniently } from 'node:querystring';
import type { HeaderList } from '../headers';
import { chooseService } from '../variables/choose-service';
import { serviceOf } from '../variables/services';
import type { Settings } from '../variables/settings';

export interface Destination {
  url: URL;
  /** With its query, as the program wrote it. */
  path: string;
  /** The program took the relay for the service, so any signature is for the wrong address. */
  isByVariable: boolean;
  /** Why nothing may be sent. The address is then only good for telling the format. */
  refusal?: string;
}

/** After the secret, a hook writes /SCHEME/HOST/PATH, and an endpoint variable gives /VARIABLE/PATH. */
export function destinationOf(target: string, headers: HeaderList, settings: Settings): Destination | undefined {
  const [, scheme, host = '', path = ''] = /^\/(https?)\/([^/?]+)(\/.*)$/.exec(target) ?? [];
  if (scheme) return at(`${scheme}://${decodeLeniently(host)}`, path, false);

  const [, variable = '', rest = ''] = /^\/(\w+)\/*(\/.*)$/.exec(target) ?? [];
  const service = serviceOf(variable);
  if (!service) return undefined;
  const { address, refusal } = chooseService(service, variable, headers, settings);
  const { origin, pathname, search } = new URL(address);
  // The AI SDK takes /v1 for part of Anthropic's address, and Anthropic's SDKs add it themselves.
  const lacksVersion = `${origin}${pathname}` === 'https://api.anthropic.com/' && !rest.startsWith('/v1/');
  const query = search && `${rest.includes('?') ? '&' : '?'}${search.slice(1)}`;
  const destination = at(origin, `${lacksVersion ? '/v1' : pathname.replace(/\/+$/, '')}${rest}${query}`, true);
  return destination && { ...destination, refusal };
}

function at(origin: string, path: string, isByVariable: boolean): Destination | undefined {
  return URL.canParse(origin + path) ? { url: new URL(origin + path), path, isByVariable } : undefined;
}
