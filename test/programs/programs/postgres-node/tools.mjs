import pg from 'pg';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });

export async function find_product({ sku }) {
  const [{ name, price }] = (await pool.query('SELECT name, price FROM products WHERE sku = $1', [sku])).rows;
  return `${name} costs ${price} euros.`;
}

export async function place_order({ sku, quantity }) {
  const { rows } = await pool.query('INSERT INTO orders (sku, quantity) VALUES ($1, $2) RETURNING id', [sku, quantity]);
  return `Placed order ${rows[0].id}.`;
}
