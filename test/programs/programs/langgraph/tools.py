import uuid

from langchain.tools import tool
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine("sqlite:///shop.db")


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    sku: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    price: Mapped[int]


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: str(uuid.uuid4()))
    sku: Mapped[str]
    quantity: Mapped[int]


@tool
def find_product(sku: str) -> str:
    """Look up a product."""
    with Session(engine) as session:
        product = session.get_one(Product, sku)
        return f"{product.name} costs {product.price} euros."


@tool
def place_order(sku: str, quantity: int) -> str:
    """Order a product."""
    with Session(engine) as session:
        order = Order(sku=sku, quantity=quantity)
        session.add(order)
        session.commit()
        return f"Placed order {order.id}."
