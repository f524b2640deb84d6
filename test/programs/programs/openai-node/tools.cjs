const { randomUUID } = require('node:crypto');
const { join } = require('node:path');
const Database = require('better-sqlite3');

const db = new Database(join(__dirname, 'shop.db'));

exports.find_product = ({ sku }) => {
  const { name, price } = db.prepare('SELECT name, price FROM products WHERE sku = ?').get(sku);
  return `${name} costs ${price} euros.`;
};

exports.place_order = ({ sku, quantity }) => {
  const id = randomUUID();
  db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(id, sku, quantity);
  return `Placed order ${id}.`;
};
