import { expect, test } from 'vitest';
import { needsNodeSqlite } from '../database/live-support';
import { openShop } from '../safety/shop';
import { header, python } from './support';

needsNodeSqlite();

const env = { SPOTTER_PYTHON: python };
const purge = `
def purge() -> str:
    with sqlite3.connect(PLACE) as db:
        for (order,) in db.execute("SELECT id FROM orders WHERE customer NOT IN (SELECT customer FROM payment)").fetchall():
            db.execute("DELETE FROM orders WHERE id = ?", (order,))
    return "Done."
`;
const server = `import json, sqlite3, sys
${purge.replace('PLACE', '"file:shop.db?mode=rw", uri=True')}
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": lambda: {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}},
        "tools/list": lambda: {"tools": [{"name": "purge", "inputSchema": {"type": "object"}}]},
        "tools/call": lambda: {"content": [{"type": "text", "text": purge()}]},
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]()}), flush=True)
`;
const files = {
  'tools.py': `${header}from pathlib import Path\n@tool${purge.replace('PLACE', 'Path(__file__).parent / "shop.db"')}`,
  'server.py': server,
};
const setup = `CREATE TABLE payment(customer); CREATE TABLE audit(line); INSERT INTO orders VALUES (10, 1, 'lamp');
  CREATE TRIGGER gone AFTER DELETE ON orders BEGIN INSERT INTO audit VALUES (old.item); END;`;

test.for([{ python: 'tools.py' }, { mcp: { command: python, args: ['server.py'] } }])(
  'with nothing configured, Python works on the copy, and apply checks what it read: %o',
  async (entry) => {
    const shop = openShop([entry], { files, setup, env });
    const { branch, outcomes } = await shop.run(['purge']);
    expect([outcomes, shop.rows('SELECT id FROM orders')]).toEqual([['ok'], [[10]]]);
    shop.app('INSERT INTO payment VALUES (1)');
    expect((await shop.apply(branch)).stderr).toContain('would now read other rows');
    shop.app('UPDATE payment SET customer = 2');
    expect([(await shop.apply(branch)).rows, shop.rows('SELECT * FROM audit')]).toEqual([2, [['lamp']]]);
  },
);

test("the user's own sitecustomize still runs", async () => {
  const own = {
    'tools.py': `${header}@tool\ndef look() -> str:\n    return sys.was_customized`,
    'site/sitecustomize.py': 'import sys; sys.was_customized = "yes"',
  };
  const shop = openShop([{ python: 'tools.py', env: { PYTHONPATH: 'site' } }], { files: own, env });
  expect((await shop.call('look')).text).toBe('yes');
});
