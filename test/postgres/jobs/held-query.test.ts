import { test, vi } from 'vitest';
import { agentFor, expectHeldInSpotter, narrowed, postgresShop } from '../../engines/held-tables';
import { open } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { writePostgresAgent } from '../support/agents';
import { share } from './shared-database';

const { url, readerUrl } = await share(postgresShop.script, { copy: false });
const writer = { name: 'add', description: 'Adds an offer.', sql: "INSERT INTO offer VALUES ('new')" };

test.each([
  ['the source, as a role that only reads', readerUrl, [], postgresShop],
  ['a copy', url, [writer], narrowed(postgresShop, /receipt|FROM customer$|note_of|DELETE|old\.orders/)],
])('query reads only the listed tables and rows of %s', async (_, address, more, shop) => {
  vi.stubEnv('DATABASE_URL', address);
  const { context, tools } = agentFor(postgresShop);
  const file = writePostgresAgent(scratchFolder(), { context, tools: [...tools, ...more] });
  await expectHeldInSpotter(shop, open(file));
});
