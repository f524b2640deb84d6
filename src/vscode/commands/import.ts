import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function importCommands(_workbench: Workbench): Commands {
  return {};
}
