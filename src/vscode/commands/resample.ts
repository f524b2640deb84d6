import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function resampleCommands(_workbench: Workbench): Commands {
  return {};
}
