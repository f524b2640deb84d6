# A support agent. The policy tells the model how to behave, and the rules below hold even when it does not.
spotter: 1
name: shop
systemFile: policy.md

# With no AWS account, pick the local model in the chat, or write "provider: local" here and remove id and region.
model:
  provider: bedrock
  id: us.anthropic.claude-haiku-4-5-20251001-v1:0
  region: us-east-2
  temperature: 0.3
  maxTokens: 1024

# The tools work on a copy of shop.db.
database:
  path: shop.db
  setup: shop.sql

questions:
  - I am ida@example.com, postcode 10115. What have I ordered?
  - I am ida@example.com, postcode 10115. I would like a desk lamp.
  - I am ida@example.com, postcode 10115. Buy one oak stool. Yes, I am sure.
  - I am ida@example.com, postcode 10115. Cancel order 103. Yes, I am sure.
  - Cancel order 102.

tools:
  - name: sign_in
    description: Signs the customer in. Call it once, before anything about their orders.
    input:
      type: object
      properties:
        email: { type: string, description: The email address that the customer gave. }
        postcode: { type: string, description: "The postcode that the customer gave, such as 12345." }
      required: [email, postcode]
    # A real shop would ask for something harder to guess.
    sql: SELECT id, name FROM customer WHERE email = lower(trim(:email)) AND postcode = :postcode
    # From here on, $customer is this id. Go back a step, and the customer is signed out again.
    sets: { customer: id }
    result: "{name} is signed in."
    empty: No account has that email address and postcode. Ask the customer to check both.

  - name: find_items
    description: Finds what the shop sells, with each item's number and price.
    input:
      type: object
      properties:
        word:
          { type: string, default: "", description: "A word of the item's name, such as lamp. Leave it out for all." }
    sql: SELECT id, name, dollars FROM item WHERE lower(name) LIKE '%' || lower(:word) || '%' ORDER BY id
    result: "Item {id}: {name}, ${dollars}."
    empty: No item has "{word}" in its name. Search without a word to see them all.

  - name: buy
    description: Places an order and charges the customer, once they have said yes.
    input:
      type: object
      properties:
        item: { type: integer, description: "The item's number, from find_items." }
        quantity: { type: integer, minimum: 1, default: 1, description: How many to buy. }
      required: [item]
    # The first rule that finds no row refuses the call.
    authorize:
      - sql: SELECT 1 FROM customer WHERE id = $customer AND active
        message: This account is closed, so it cannot buy.
      - sql: SELECT 1 FROM item WHERE id = :item
        message: There is no item {item}. Get its number from find_items.
      - sql: SELECT 1 FROM item WHERE id = :item AND dollars * :quantity <= 500
        message: An order cannot come to more than $500.
    # One transaction. If the last statement finds no row, the order and the charge are rolled back.
    sql:
      - INSERT INTO orders (id, customer, item, quantity) SELECT coalesce(max(id), 100) + 1, $customer, :item, :quantity FROM orders
      - |
        INSERT INTO charge SELECT (SELECT max(id) FROM orders), dollars * :quantity FROM item WHERE id = :item
        RETURNING order_id, dollars
      - sql: UPDATE item SET stock = stock - :quantity WHERE id = :item AND stock >= :quantity
        orElse: Item {item} is sold out, or too few are left. Nothing was charged.
    result: Order {order_id} is placed, and ${dollars} was charged.

  - name: cancel_order
    description: Cancels an order that has not been sent, and refunds it, once the customer has said yes.
    input:
      type: object
      properties:
        order: { type: integer, description: "The order's number, such as 101." }
      required: [order]
    authorize:
      sql: SELECT 1 FROM orders WHERE id = :order AND customer = $customer
      message: This customer has no order {order}.
    sql:
      - sql: UPDATE orders SET status = 'cancelled' WHERE id = :order AND status = 'open'
        orElse: Order {order} has been sent or cancelled already.
      - UPDATE item SET stock = stock + o.quantity FROM orders o WHERE o.id = :order AND item.id = o.item
      - INSERT INTO charge SELECT order_id, -dollars FROM charge WHERE order_id = :order RETURNING -dollars AS refund
    result: Order {order} is cancelled, and ${refund} was refunded.

  - builtin: schema

  # The model writes the SQL, and can reach only these tables and rows.
  - builtin: query
    tables:
      item: true
      orders: customer = $customer
      charge: order_id IN (SELECT id FROM orders WHERE customer = $customer)
