import { randomUUID } from 'node:crypto';
import { tool } from 'ai';
import Database from 'better-sqlite3';
import { z } from 'zod';

const db = new Database('shop.db');
db.pragma('journal_mode = WAL');

export const findProduct = tool({
  description: 'Look up a product.',
  inputSchema: z.object({ sku: z.string() }),
  execute: async ({ sku }) => {
    const { name, price } = db.prepare('SELECT name, price FROM products WHERE sku = ?').get(sku);
    return `${name} costs ${price} euros.`;
  },
});

export const placeOrder = tool({
  description: 'Order a product.',
  inputSchema: z.object({ sku: z.string(), quantity: z.number().int() }),
  execute: async ({ sku, quantity }) => {
    const id = randomUUID();
    db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(id, sku, quantity);
    return `Placed order ${id}.`;
  },
});
