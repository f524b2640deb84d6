from pydantic_ai import FunctionToolset
from sqlalchemy import NullPool
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from tables import Order, Product

sessions = async_sessionmaker(create_async_engine("sqlite+aiosqlite:///shop.db", poolclass=NullPool))
shop = FunctionToolset()


@shop.tool_plain
async def find_product(sku: str) -> str:
    """Look up a product."""
    async with sessions() as session:
        product = await session.get_one(Product, sku)
        return f"{product.name} costs {product.price} euros."


@shop.tool_plain
async def place_order(sku: str, quantity: int) -> str:
    """Order a product."""
    async with sessions.begin() as session:
        order = Order(sku=sku, quantity=quantity)
        session.add(order)
        await session.flush()
        return f"Placed order {order.id}."
