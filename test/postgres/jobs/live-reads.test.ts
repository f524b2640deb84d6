import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { database, jobOf, sourceAt, succeed, within } from '../support/engine';
import { share } from './shared-database';

const { readerUrl } = await share('CREATE TABLE item AS SELECT generate_series(1, 300) AS id', { copy: false });

/** A live state behind a loopback proxy, which counts what the client sends, and can swallow it. */
async function behindProxy() {
  const target = new URL(readerUrl);
  const sockets: Socket[] = [];
  const wire = { trips: 0, isSilent: false };
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    sockets.push(client, server);
    for (const socket of [client, server]) socket.on('error', () => undefined);
    server.pipe(client);
    client.on('data', (bytes) => {
      wire.trips++;
      if (!wire.isSilent) server.write(bytes);
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const cut = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    proxy.close();
  });
  const { href } = Object.assign(new URL(readerUrl), { port: (proxy.address() as AddressInfo).port });
  return { wire, cut, live: dataOn(await database.takeSnapshot(sourceAt(href), { need: 'reading' })) };
}

test('a read that finds its rows takes one round trip, whatever it would do otherwise', async () => {
  const { wire, live } = await behindProxy();
  const whenEmpty = "SELECT current_setting('transaction_read_only'), current_setting('statement_timeout')";
  const options = { readOnly: true, maxRows: 1000, whenEmpty };
  const none = await succeed(live, 'SELECT id FROM item WHERE false', options);
  expect(none.emptyRows.rows).toEqual([['on', '1min']]);
  wire.trips = 0;
  expect((await succeed(live, 'SELECT id FROM item', options)).rows.rows).toHaveLength(300);
  expect(wire.trips).toBe(1);
});

test('the query for an empty result sees the settings that the tool made', async () => {
  const { live } = await behindProxy();
  const options = { readOnly: true, whenEmpty: "SELECT current_setting('app.tenant')" };
  const { emptyRows } = await succeed(live, ["SET LOCAL app.tenant = 'a'", 'SELECT 1 WHERE false'], options);
  expect(emptyRows.rows).toEqual([['a']]);
});

test('the time limit covers connecting to a source that has gone silent', async () => {
  const { wire, cut, live } = await behindProxy();
  wire.isSilent = true;
  cut();
  // The first call ends any connection that was resting.
  await expect(database.tables(live, within(0.1))).rejects.toMatchObject({ reason: 'timeout' });
  expect(await database.run(live, jobOf('SELECT 1', { readOnly: true }), within(0.1))).toEqual({ kind: 'timeout' });
});
