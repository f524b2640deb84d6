import { getEnvironmentData } from 'node:worker_threads';
import { type Language, useLanguage } from '../l10n';

// A worker's first import. WorkerClient sets the data before it starts the worker.
const language = getEnvironmentData('spotter.language') as Language | undefined;
if (language) useLanguage(language.tag, language.bundle);
