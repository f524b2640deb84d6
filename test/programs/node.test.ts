import { aiSdk, anthropicNode, bedrockNode, openAiNode, strandsTs } from './catalog';
import { sharedSuite } from './shared-suite';

sharedSuite(strandsTs, aiSdk, openAiNode, anthropicNode, bedrockNode);
