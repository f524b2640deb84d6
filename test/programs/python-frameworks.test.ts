import { langGraph, openAiAgents, pydanticAi, strandsPython } from './catalog';
import { sharedSuite } from './shared-suite';

sharedSuite(strandsPython, langGraph, openAiAgents, pydanticAi);
