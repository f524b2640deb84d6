import { randomUUID } from 'node:crypto';
import { DatabaseSync } from 'node:sqlite';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { z } from 'zod';

const db = new DatabaseSync(new URL('shop.db', import.meta.url));

export const findProduct = betaZodTool({
  name: 'find_product',
  description: 'Look up a product.',
  inputSchema: z.object({ sku: z.string() }),
  run: ({ sku }) => {
    const { name, price } = db.prepare('SELECT name, price FROM products WHERE sku = ?').get(sku);
    return `${name} costs ${price} euros.`;
  },
});

export const placeOrder = betaZodTool({
  name: 'place_order',
  description: 'Order a product.',
  inputSchema: z.object({ sku: z.string(), quantity: z.number().int() }),
  run: ({ sku, quantity }) => {
    const id = randomUUID();
    db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(id, sku, quantity);
    return `Placed order ${id}.`;
  },
});
