import { randomUUID } from 'node:crypto';
import { DatabaseSync } from 'node:sqlite';
import { tool } from '@strands-agents/sdk';
import { z } from 'zod';

const db = new DatabaseSync('shop.db');

export const findProduct = tool({
  name: 'find_product',
  description: 'Look up a product.',
  inputSchema: z.object({ sku: z.string() }),
  callback: ({ sku }) => {
    const { name, price } = db.prepare('SELECT name, price FROM products WHERE sku = ?').get(sku);
    return `${name} costs ${price} euros.`;
  },
});

export const placeOrder = tool({
  name: 'place_order',
  description: 'Order a product.',
  inputSchema: z.object({ sku: z.string(), quantity: z.number().int() }),
  callback: ({ sku, quantity }) => {
    const id = randomUUID();
    db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(id, sku, quantity);
    return `Placed order ${id}.`;
  },
});
