import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function playCommands(_workbench: Workbench): Commands {
  return {};
}
