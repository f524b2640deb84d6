import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from strands import tool

DATABASE = Path(__file__).parent / "shop.db"


@tool
def find_product(sku: str) -> str:
    """Look up a product.

    Args:
        sku: The product's code
    """
    with closing(sqlite3.connect(DATABASE)) as db:
        name, price = db.execute("SELECT name, price FROM products WHERE sku = ?", (sku,)).fetchone()
    return f"{name} costs {price} euros."


@tool
def place_order(sku: str, quantity: int) -> str:
    """Order a product.

    Args:
        sku: The product's code
        quantity: How many
    """
    order_id = str(uuid.uuid4())
    with closing(sqlite3.connect(DATABASE)) as db, db:
        db.execute("INSERT INTO orders VALUES (?, ?, ?)", (order_id, sku, quantity))
    return f"Placed order {order_id}."
