import { test, vi } from 'vitest';
import { agentFor, expectHeldInSpotter, postgresShop } from '../../engines/held-tables';
import { open } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { writePostgresAgent } from '../support/agents';
import { share } from './shared-database';

const { url, readerUrl } = await share(postgresShop.script, { copy: false });
const writer = { name: 'add', description: 'Adds an offer.', sql: "INSERT INTO offer VALUES ('new')" };

test.each([
  ['the source, as a role that only reads', readerUrl, []],
  ['a copy', url, [writer]],
])('query reads only the listed tables and rows of %s', async (_, address, more) => {
  vi.stubEnv('DATABASE_URL', address);
  const { context, tools } = agentFor(postgresShop);
  const file = writePostgresAgent(scratchFolder(), { context, tools: [...tools, ...more] });
  await expectHeldInSpotter(postgresShop, open(file));
});
