import os

import psycopg
from dotenv import load_dotenv

load_dotenv(override=True)
db = psycopg.connect(os.environ["DATABASE_URL"])
db.execute("CREATE TABLE IF NOT EXISTS orders (id serial PRIMARY KEY, sku text, quantity int)")
db.commit()


def find_product(sku: str) -> str:
    """Look up a product."""
    name, price = db.execute("SELECT name, price FROM products WHERE sku = %s", (sku,)).fetchone()
    return f"{name} costs {price} euros."


def place_order(sku: str, quantity: int) -> str:
    """Order a product."""
    added = db.execute("INSERT INTO orders (sku, quantity) VALUES (%s, %s) RETURNING id", (sku, quantity))
    db.commit()
    return f"Placed order {added.fetchone()[0]}."
