import sqlite3
import uuid

from anthropic import beta_tool

db = sqlite3.connect("shop.db")


@beta_tool
def find_product(sku: str) -> str:
    """Look up a product."""
    name, price = db.execute("SELECT name, price FROM products WHERE sku = ?", (sku,)).fetchone()
    return f"{name} costs {price} euros."


@beta_tool
def place_order(sku: str, quantity: int) -> str:
    """Order a product."""
    order_id = str(uuid.uuid4())
    with db:
        db.execute("INSERT INTO orders VALUES (?, ?, ?)", (order_id, sku, quantity))
    return f"Placed order {order_id}."
