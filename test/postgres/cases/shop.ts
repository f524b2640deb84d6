import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';

export const shop = `
CREATE SCHEMA books;
CREATE TABLE team (id int PRIMARY KEY, name text);
CREATE TABLE customer (id int PRIMARY KEY, name text, password text, team int REFERENCES team);
CREATE TABLE sale (
  id bigint GENERATED ALWAYS AS IDENTITY (START 9007199254740993) PRIMARY KEY, customer int REFERENCES customer,
  price numeric(20, 2), paid boolean DEFAULT false, tags text[] DEFAULT '{new,"a b"}', facts jsonb DEFAULT '{"b": [1], "a": null}',
  at timestamptz DEFAULT now(), code uuid DEFAULT gen_random_uuid());
CREATE TABLE books.entry (day date DEFAULT CURRENT_DATE, amount numeric);
CREATE TABLE basket (customer int, item text);
CREATE FUNCTION book() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO books.entry (amount) VALUES (NEW.price);
  RETURN NULL;
END $$;
CREATE TRIGGER book AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION book();
INSERT INTO team VALUES (1, 'Out of reach');
INSERT INTO customer VALUES (1, 'Ana', 'hunter2hunter2', 1);
INSERT INTO basket VALUES (1, 'tea'), (2, 'café');
`;

export const buy = {
  name: 'buy',
  description: 'Buys the basket.',
  input: { type: 'object', properties: { price: { type: 'string' } }, required: ['price'] },
  sql: [
    'DELETE FROM basket WHERE customer = 1',
    'INSERT INTO sale (customer, price) VALUES (1, :price) RETURNING id, at',
  ],
};
export const who = { name: 'who', description: 'Lists the customers.', sql: 'SELECT name FROM customer ORDER BY id' };

/** A scripted model that buys at this price when it is asked "Buy PRICE", and lists the customers for "Who?". */
export function writeShopScript(folder: string, ...prices: string[]) {
  const turn = (ask: string, call: object) => ({ ask, replies: [{ calls: [call] }, { text: 'Done.' }] });
  const turns = prices.map((price) => turn(`Buy ${price}`, { tool: 'buy', input: { price } }));
  writeFileSync(
    join(folder, 'shop.script.yaml'),
    stringify({ spotter: 1, turns: [...turns, turn('Who?', { tool: 'who' })] }),
  );
  return { provider: 'script', id: 'shop.script.yaml' };
}
