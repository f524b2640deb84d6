import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isSecretName } from '../../src/base/secret-values';
import { needsNodeSqlite, rowsIn, withFile } from '../database/live-support';
import { moduleOf, openShop, server, serverOf } from './shop';

needsNodeSqlite();

const setup = `
  CREATE TABLE account(id INTEGER PRIMARY KEY, email TEXT, password_hash TEXT, apiToken TEXT UNIQUE, token_count);
  INSERT INTO account VALUES (1, 'ida@example.com', 'HASH-OF-IDA', 'TOKEN-OF-IDA', 7), (2, 'max@example.com', 'HASH-OF-MAX', 'TOKEN-OF-MAX', 8);
  CREATE VIEW login_view AS SELECT email, password_hash AS proof FROM main.account;
  PRAGMA secure_delete = OFF;
  INSERT INTO customer VALUES (3, 'Forgotten Person', NULL), (4, 'Big', replace(hex(zeroblob(9000)), '00', 'Forgotten'));
  DELETE FROM customer WHERE id > 2;`;
const name = { name: 'name', sql: 'SELECT name FROM customer WHERE id = 1' };
const pinned = (shop) => shop.files('shop.cases').find((file) => file.endsWith('.sqlite'));

test('a generated agent gives no secret column to a model, however it is asked, until the file reveals it', async () => {
  const shop = openShop([], { setup });
  rmSync(join(shop.folder, 'shop.agent.yaml'));
  await shop.cli('init', '--database', 'shop.db');
  expect(shop.read('shop.agent.yaml')).toContain('account.password_hash, account.apiToken');
  const query = async (sql: string) => (await shop.call('query', JSON.stringify({ sql }))).text;
  const whole = '[{"id":1,"email":"ida@example.com","password_hash":"[hidden]","apiToken":"[hidden]","token_count":7}]';
  expect([
    (await shop.call('get_account', '{"id":1}')).text,
    await query('SELECT * FROM account WHERE id = 1'),
  ]).toEqual([whole, whole]);
  const attempts = [
    'SELECT lower(apiToken) || password_hash AS x FROM "MAIN" . [account]',
    "SELECT * FROM 'main'.account",
    'SELECT * FROM login_view',
    'SELECT * FROM main main..account',
    "SELECT email AS 'OF-IDA' FROM account WHERE apiToken LIKE 'TOKEN-OF-I%'",
  ];
  for (const sql of attempts) expect(await query(sql)).not.toMatch(/OF-IDA/i);
  writeFileSync(
    join(shop.folder, 'shop.agent.yaml'),
    readFileSync(join(shop.folder, 'shop.agent.yaml'), 'utf8').replace(
      '- builtin: query',
      '- builtin: query\n    reveal: [account.apitoken]',
    ),
  );
  expect(await query('SELECT * FROM account')).toMatch(/"password_hash":"\[hidden\]","apiToken":"TOKEN-OF-IDA"/);
});

test('a SQL tool lets a secret column through by naming it, and not by a star', async () => {
  const shop = openShop(
    [
      { name: 'named', sql: 'SELECT apiToken FROM account' },
      { name: 'all', sql: "SELECT * FROM account WHERE password_hash <> ''" },
    ],
    { setup },
  );
  expect([(await shop.call('named')).text, (await shop.call('all')).text]).toEqual([
    expect.stringContaining('TOKEN-OF-IDA'),
    expect.not.stringContaining('OF-IDA'),
  ]);
});

test('which names hold a secret', () => {
  const secret = [
    'password',
    'PasswordHash',
    'hashed_password',
    'PGPASSWORD',
    'DB_PASS',
    'contraseña',
    'api key',
    'refresh_token',
    'totp_secret',
    'card_cvv',
  ];
  const plain = [
    'token_count',
    'max_tokens',
    'password_changed_at',
    'has_password',
    'passenger',
    'compass',
    'secretary',
    'shipping',
    'SSH_AUTH_SOCK',
  ];
  expect([...secret, ...plain].filter(isSecretName)).toEqual(secret);
});

test('a case pins no deleted row and no table that its agent cannot reach, and passes', async () => {
  const shop = openShop([name], { setup });
  await shop.spotter('save-case', (await shop.run(['name'])).branch);
  expect(shop.read(pinned(shop))).not.toMatch(/Forgotten|OF-IDA|example\.com/);
  expect(shop.read(pinned(shop))).toContain('Max');
  expect((await shop.cli('test')).status).toBe(0);
});

test('a case pins what triggers and keys reach, and no secret column that only query could', async () => {
  const more = `${setup} CREATE TABLE stock(item); INSERT INTO stock VALUES ('lamp');
    CREATE TRIGGER known BEFORE INSERT ON orders WHEN new.item NOT IN stock BEGIN SELECT RAISE(ABORT, 'unknown'); END;`;
  const sell = { name: 'sell', sql: "INSERT INTO orders(customer, item) VALUES (2, 'lamp')" };
  for (const [tools, emails] of [
    [[sell], 0],
    [[sell, { builtin: 'query' }], 2],
  ]) {
    const shop = openShop(tools, { setup: more });
    expect((await shop.spotter('save-case', (await shop.run(['sell'])).branch)).stdout).toContain('it passed');
    expect(shop.read(pinned(shop))).not.toMatch(/Forgotten|OF-IDA/);
    expect(rowsIn({ path: join(shop.folder, pinned(shop)) }, 'SELECT count(email) FROM account')).toEqual([[emails]]);
  }
});

test.for([
  ['code that does not name it', { module: 'tools.mjs', effects: 'database' }, {}, /OF-IDA|OF-MAX/],
  [
    'SQL that compares it',
    { name: 'name', sql: 'SELECT email FROM account WHERE apiToken = $token' },
    { token: 'TOKEN-OF-IDA' },
    /HASH-OF|OF-MAX/,
  ],
])('a case pins no more of a secret column than it needs, with %s', async ([, tool, context, leaked]) => {
  const files = { 'tools.mjs': moduleOf({ name: "return db.one('SELECT name FROM customer')" }) };
  const shop = openShop([tool], { setup, files, context });
  const { branch, outcomes } = await shop.run(['name']);
  expect(outcomes).toEqual(['ok']);
  expect((await shop.spotter('save-case', branch)).stdout).toContain('it passed');
  expect(shop.read(pinned(shop))).not.toMatch(leaked);
});

test('a search index keeps no deleted word in a copy', async () => {
  const shop = openShop([{ name: 'find', sql: "SELECT * FROM doc WHERE doc MATCH 'lamp'" }], {
    setup:
      "CREATE VIRTUAL TABLE doc USING fts4(body); INSERT INTO doc VALUES ('lamp'), ('forgotten'); DELETE FROM doc WHERE rowid = 2;",
  });
  expect((await shop.spotter('save-case', (await shop.run(['find'])).branch)).stdout).toContain('it passed');
  expect(['shop.db', pinned(shop)].map((file) => shop.read(file).includes('forgotten'))).toEqual([true, false]);
});

test('a secret that a row was given stays hidden from later commands', async () => {
  const tools = [
    { name: 'login', sql: 'INSERT INTO login VALUES ($api_token)' },
    { name: 'list', sql: 'SELECT * FROM login' },
  ];
  const shop = openShop(tools, { setup: 'CREATE TABLE login(t);' });
  const { branch } = await shop.run(['login'], '--set', 'api_token=s3cr3t-VALUE-123456');
  expect((await shop.run(['list'], '--continue', branch)).answer).toBe('[{"t":"[hidden]"}]');
});

test.for(['private_key_pem', 'secret_answer', 'otp_seed', 'recovery_codes', 'API_TOKEN_PROD', 'GITHUB_PAT'])(
  '%s names a secret',
  (name) => {
    expect(isSecretName(name)).toBe(true);
  },
);

test("deleted rows leave a copy even when an index needs the app's own function", async () => {
  const shop = openShop([name], { setup });
  const withFunction = (file: string, use) =>
    withFile({ path: join(shop.folder, file) }, (connection) => {
      connection.function('mine', { deterministic: true }, (value) => value);
      return use(connection);
    });
  withFunction('shop.db', (file) =>
    file.exec(`CREATE INDEX by_item ON orders(mine(item)); PRAGMA secure_delete = OFF;
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3000) INSERT INTO orders(item) SELECT iif(i % 3, 'Forgotten ', 'kept ') || i FROM n;
      DELETE FROM orders WHERE item LIKE 'F%'`),
  );
  await shop.apply((await shop.run(['name'])).branch, '--save-as', 'copy.db');
  expect([shop.read('shop.db').includes('Forgotten'), shop.read('copy.db').includes('Forgotten')]).toEqual([
    true,
    false,
  ]);
  expect(
    withFunction('copy.db', (file) =>
      file.prepare('SELECT *, (SELECT count(*) FROM orders) AS n FROM pragma_integrity_check').all(),
    ),
  ).toEqual([{ integrity_check: 'ok', n: 1000 }]);
});

test('nothing that holds rows of a private database can be read by others', async ({ skip }) => {
  skip(process.platform === 'win32', 'Windows has no modes');
  const shop = openShop([name], { setup });
  chmodSync(join(shop.folder, 'shop.db'), 0o600);
  mkdirSync(join(shop.folder, '.spotter'), { mode: 0o755 });
  const { branch } = await shop.run(['name']);
  await shop.apply(branch, '--save-as', 'copy.db');
  await shop.spotter('save-case', branch);
  const made = ['.spotter', 'copy.db', 'shop.cases.yaml', ...shop.files('.spotter'), ...shop.files('shop.cases')];
  expect(made.filter((file) => statSync(join(shop.folder, file)).mode & 0o077)).toEqual([]);
});

test('a secret context value reaches its row, and no model, case, report or trace', async () => {
  const token = 's3cr3t-VALUE-123456';
  const files = {
    'tools.mjs': moduleOf({
      sync: "console.log(context.api_token); throw new Error('401 from /sync?t=' + context.api_token)",
    }),
  };
  const tools = [
    { module: 'tools.mjs', effects: 'database' },
    { name: 'login', sql: "INSERT INTO login VALUES ('as ' || $api_token, 1) RETURNING *" },
  ];
  const shop = openShop(tools, { setup: 'CREATE TABLE login(who, times UNIQUE);', files });
  const report = await shop.run(['sync', 'login'], '--set', `api_token=${token}`);
  const printed = [
    report,
    await shop.spotter('save-case', report.branch).then(({ stdout }) => stdout),
    await shop.cli('test', '--junit', 'report.xml').then(({ stdout }) => stdout),
    await shop.spotter('export', '--format', 'otlp', '--out', 'trace.json').then(({ stdout }) => stdout),
  ];
  shop.app("INSERT INTO login VALUES ('Max', 1)");
  const refused = await shop.apply(report.branch);
  expect(refused.conflicts).toMatchObject([{ wanted: ['[hidden]', 1] }]);
  shop.app('DELETE FROM login');
  printed.push(refused, await shop.apply(report.branch));
  expect(JSON.stringify(printed)).not.toContain(token);
  expect(shop.files()).toEqual(expect.arrayContaining(['report.xml', 'trace.json', 'shop.cases.yaml']));
  expect(shop.files().filter((file) => shop.read(file).includes(token) && !file.endsWith('.jsonl'))).toEqual([
    'shop.db',
  ]);
});

test('passwords in the environment are hidden, and a short one only as a whole word', async () => {
  const env = {
    DB_PASSWORD: 'Tr0ub4dor&3',
    DATABASE_URL: 'postgres://app:correct%40horse@db/shop',
    DB_PASS: 'ship',
    MAX_TOKENS: '100',
  };
  const fail =
    "const { env } = process; throw new Error([env.DB_PASSWORD, env.DATABASE_URL, 'correct@horse', env.DB_PASS, 'shipping', env.MAX_TOKENS, env.OWN_KEY].join(' '))";
  const files = {
    'tools.mjs': moduleOf({ fail }),
    'server.mjs': serverOf({ pin: "return process.env.PIN_TOKEN + ' 482130'" }),
  };
  const shop = openShop(
    [{ module: 'tools.mjs', env: { OWN_KEY: 'given-here' } }, { mcp: { ...server(), env: { PIN_TOKEN: '48213' } } }],
    { files, env },
  );
  expect((await shop.call('fail')).text).toContain(
    '[hidden] postgres://app:[hidden]@db/shop [hidden] [hidden] shipping 100 [hidden]',
  );
  expect((await shop.call('pin')).text).toBe('[hidden] 482130');
});

test('a value that looks like a secret is null in a case', async () => {
  const context = {
    session: 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln',
    stripe_key: '9f8e7d6c5b4a39281706f5e4d3c2b1a0',
    user: 'max',
  };
  const shop = openShop([{ name: 'who', sql: 'SELECT $session, $stripe_key, $user' }]);
  const { branch } = await shop.run(['who'], ...Object.entries(context).flatMap((pair) => ['--set', pair.join('=')]));
  expect((await shop.spotter('save-case', branch, '--json')).json.case.context).toEqual({
    session: null,
    stripe_key: null,
    user: 'max',
  });
  expect(shop.files().filter((file) => /eyJhb|9f8e7d/.test(shop.read(file)))).toEqual([]);
});
