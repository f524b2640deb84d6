import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function debugCommands(_workbench: Workbench): Commands {
  return {};
}
