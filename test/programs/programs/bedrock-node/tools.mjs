import { randomUUID } from 'node:crypto';
import sqlite from 'node:sqlite';

const db = new sqlite.DatabaseSync('./shop.db');

export const functions = {
  find_product({ sku }) {
    const { name, price } = db.prepare('SELECT name, price FROM products WHERE sku = ?').get(sku);
    return `${name} costs ${price} euros.`;
  },
  place_order({ sku, quantity }) {
    const id = randomUUID();
    db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(id, sku, quantity);
    return `Placed order ${id}.`;
  },
};
