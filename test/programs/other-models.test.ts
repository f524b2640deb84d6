import { otherModels } from './catalog';
import { shortSuite } from './shared-suite';

shortSuite(...otherModels);
