import { test } from 'vitest';
import { agentFor, expectHeld, postgresShop, queriesOf, sqliteShop } from '../engines/held-tables';
import { useDatabase, writePostgresAgent } from '../postgres/support/agents';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, formats, project } from './support';

async function expectHeldInProjects(shop, file: string, env = {}) {
  const reply = calls(...queriesOf(shop).map((sql) => ['query', { sql }]), ['schema']);
  const agent = open(file);
  for (const format of formats) {
    const exported = await project(agent, format);
    const [{ results }] = await Promise.all([exported.run([reply, done], [], env), expectClean(exported)]);
    expectHeld(
      shop,
      results.map((text) => text.replace(/^\w+: /, '')),
    );
  }
}

test('on SQLite, query reads only the listed tables and rows', async () => {
  await expectHeldInProjects(sqliteShop, writeAgent(scratchFolder(), agentFor(sqliteShop), sqliteShop.script));
});

test('on PostgreSQL, query reads only the listed tables and rows', async () => {
  const { user } = await useDatabase(postgresShop.script);
  const file = writePostgresAgent(scratchFolder(), agentFor(postgresShop));
  await expectHeldInProjects(postgresShop, file, { AGENT_DB: user.url });
});
