import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function caseCommands(_workbench: Workbench): Commands {
  return {};
}
