import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { ProviderError } from './failure';

/** Each SDK has a bundle of its own, which is loaded only when its service is first called. */
export function loadBundle<Exports>(dist: string, name: string): Exports {
  const file = resolve(dist, name);
  try {
    return createRequire(file)(file);
  } catch (error) {
    const [cause = ''] = messageOf(error).split('\n');
    throw new ProviderError('no_runtime', t`${name} could not be loaded: ${cause}. Install Spotter again.`);
  }
}
