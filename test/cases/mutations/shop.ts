import { takes } from '../../safety/shop';

export const shopSql = `
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, email TEXT, note TEXT, balance REAL, closed TEXT);
CREATE TABLE item (id INTEGER PRIMARY KEY, title TEXT, price REAL, stock INTEGER CHECK (stock >= 0));
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, item INTEGER REFERENCES item, amount INTEGER,
  due TEXT, code TEXT, status TEXT DEFAULT 'open', made TEXT DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE audit (id INTEGER PRIMARY KEY, order_id INTEGER, what TEXT, at INTEGER);
CREATE TABLE payroll (name TEXT, cents INTEGER);
CREATE TRIGGER sold AFTER INSERT ON orders BEGIN
  UPDATE item SET stock = stock - new.amount WHERE id = new.item;
  INSERT INTO audit (order_id, what, at) VALUES (new.id, 'sold ' || new.item, unixepoch());
END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 59)
INSERT INTO customer SELECT i, 'Customer ' || i, 'c' || i || '@example.com', NULL, 8000 + i * 138.115, NULL FROM n;
INSERT INTO item VALUES (1, 'lamp', 19.9, 80), (2, 'desk', 240, 80), (3, 'rug', 36, 80);
INSERT INTO orders (customer, item, amount, due) SELECT id, 1, 1, date('now', -id || ' days') FROM customer WHERE id <= 30;
INSERT INTO payroll VALUES ('Eve', 100);`;

const [id, text] = [{ type: 'integer' }, { type: 'string' }];
const tool = (name: string, properties: object, sql: string | string[], more = {}) => ({
  name,
  description: `The tool ${name}.`,
  input: takes(properties, Object.keys(properties)),
  sql,
  ...more,
});

export const shopTools = [
  tool('balance', { id }, 'SELECT name, round(balance, 2) AS balance FROM customer WHERE id = :id', {
    result: '{name} has {balance}.',
  }),
  tool(
    'overdue',
    {},
    "SELECT id, CAST(julianday('now') - julianday(due) AS INT) AS days FROM orders WHERE due < date('now', '-27 days')",
  ),
  tool('flag', { id }, "UPDATE customer SET note = 'vip' WHERE id = :id", { result: 'Flagged.' }),
  tool('remark', { id, text }, 'UPDATE customer SET note = :text WHERE customer.id = :id', { result: 'Noted.' }),
  tool('close', { id }, "UPDATE customer SET closed = datetime('now') WHERE id IN (:id)", {
    result: 'Closed.',
    authorize: { sql: 'SELECT 1 FROM customer WHERE id = :id AND closed IS NULL' },
  }),
  tool(
    'buy',
    { customer: id, item: id, amount: id },
    [
      "INSERT INTO orders (customer, item, amount, due, code) VALUES (:customer, :item, :amount, date('now', '+14 days'), hex(randomblob(8)))",
      'UPDATE customer SET balance = balance - :amount * (SELECT price FROM item WHERE id = :item) WHERE id = :customer',
    ],
    { result: 'Bought.' },
  ),
  tool('ship', {}, "UPDATE orders SET status = 'sent' WHERE id <= 25", { result: 'Sent.' }),
  tool(
    'cancel',
    { ids: { type: 'array', items: id } },
    'DELETE FROM orders WHERE id IN (SELECT value FROM json_each(:ids))',
    {
      result: 'Cancelled.',
    },
  ),
];
