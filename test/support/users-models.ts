import { homedir } from 'node:os';
import { modelsFolder } from '../../src/providers/local/models';

/** Where `npm run test:model` puts the default model. Every other test has an empty folder in its place. */
export const usersModels = modelsFolder(
  process.platform,
  { ...process.env, SPOTTER_MODELS: process.env.SPOTTER_USERS_MODELS },
  homedir(),
);
