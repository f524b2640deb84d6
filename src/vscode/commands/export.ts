import type { Workbench } from '../workbench';
import type { Commands } from './register';

export function exportCommands(_workbench: Workbench): Commands {
  return {};
}
