import { anthropicPython, boto3, openAiPython } from './catalog';
import { sharedSuite } from './shared-suite';

sharedSuite(openAiPython, anthropicPython, boto3);
