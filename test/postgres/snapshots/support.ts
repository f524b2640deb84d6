import { onTestFinished } from 'vitest';
import { adminUrl, plainly } from '../support/databases';
import { newEngine } from '../support/engine';

/** A place for copies whose role is a superuser, as that of a private server is. */
process.env.ADMIN_SCRATCH_URL = adminUrl;

/** Shares nothing with the file's engine but the folder and the server, as another process would. */
export function otherEngine() {
  const engine = newEngine();
  onTestFinished(() => engine.dispose());
  return engine;
}

export async function copiesOf({ snapshot }: { snapshot: string }) {
  return (
    await plainly(adminUrl, `SELECT datname FROM pg_database WHERE datname ~ 'c${snapshot.slice(0, 12)}$'`)
  ).flat();
}

export async function dropCopyOf(taken: { snapshot: string }) {
  for (const name of await copiesOf(taken)) await plainly(adminUrl, `DROP DATABASE "${name}" WITH (FORCE)`);
}
