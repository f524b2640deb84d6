import uuid

import aiosqlite
from agents import function_tool


@function_tool
async def find_product(sku: str) -> str:
    """Look up a product."""
    async with aiosqlite.connect("shop.db") as db:
        [(name, price)] = await db.execute_fetchall("SELECT name, price FROM products WHERE sku = ?", (sku,))
    return f"{name} costs {price} euros."


@function_tool
async def place_order(sku: str, quantity: int) -> str:
    """Order a product."""
    order_id = str(uuid.uuid4())
    async with aiosqlite.connect("shop.db") as db:
        await db.execute("INSERT INTO orders VALUES (?, ?, ?)", (order_id, sku, quantity))
        await db.commit()
    return f"Placed order {order_id}."
