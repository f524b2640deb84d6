// `npm install --global GIT_URL` prepares the package with an inner install that inherits --global. That links npm's
// temporary clone into the place of the package, which is then unpacked through the link and deleted with the clone.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const clone = realpathSync('.');
const prefix = process.env.npm_config_global_prefix;
if (prefix && basename(clone).startsWith('git-clone')) {
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'spotter');
  if (existsSync(place) && lstatSync(place).isSymbolicLink() && realpathSync(place) === clone) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
