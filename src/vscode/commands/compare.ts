import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function compareCommands(_workbench: Workbench): Commands {
  return {};
}
