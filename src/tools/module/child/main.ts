/** The process that runs a user's module. Node loads this bundle a second time, on another thread, for its hooks. */
import { isMainThread } from 'node:worker_threads';
import { serveModule } from './serve';

export { initialize, load, resolve } from './import-hooks';

if (isMainThread) serveModule(__filename);
