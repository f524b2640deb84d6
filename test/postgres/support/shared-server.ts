import { startServer } from './server';

/** One server serves the whole run. A test that stops or reconfigures a server starts its own. */
export default async function setup() {
  const server = await startServer({ settings: 'max_connections = 200' });
  process.env.SPOTTER_TEST_POSTGRES = server.adminUrl;
  return server.remove;
}
