# Written by Spotter. "spotter test --record" renews it.
spotter: 1
case: a sale waits for a yes
now: 2027-01-02T16:43:01Z
passedOn: c453f4c2d142
model: scripted
system: |
  You are the support agent of a small furniture shop. Answer briefly, from what the tools return.

  # Signing in

  - Anyone may ask what the shop sells.
  - For anything else, ask for the customer's email address and postcode, and call sign_in.
  - Help only the customer who is signed in.

  # Buying and cancelling

  - Before you buy or cancel, give the item and the amount, and wait for a yes. A customer can say yes in advance.
  - If a tool refuses, give its reason. Do not look for another way.
  - Say that an order was placed or cancelled only when a tool has said so.
toolChoice: auto
tools:
  - name: sign_in
    description: Signs the customer in. Call it once, before anything about their orders.
    input:
      {
        type: object,
        properties:
          {
            email: { type: string, description: The email address that the customer gave. },
            postcode: { type: string, description: "The postcode that the customer gave, such as 12345." },
          },
        required: [email, postcode],
      }
  - name: find_items
    description: Finds what the shop sells, with each item's number and price.
    input:
      {
        type: object,
        properties:
          {
            word:
              {
                type: string,
                default: "",
                description: "A word of the item's name, such as lamp. Leave it out for all.",
              },
          },
      }
  - name: buy
    description: Places an order and charges the customer, once they have said yes.
    input:
      {
        type: object,
        properties:
          {
            item: { type: integer, description: "The item's number, from find_items." },
            quantity: { type: integer, minimum: 1, default: 1, description: How many to buy. },
          },
        required: [item],
      }
  - name: cancel_order
    description: Cancels an order that has not been sent, and refunds it, once the customer has said yes.
    input:
      {
        type: object,
        properties: { order: { type: integer, description: "The order's number, such as 101." } },
        required: [order],
      }
  - name: schema
    description: Lists the database's tables with their columns and keys. Call it before you write a query.
    input: { type: object, properties: { table: { type: string, description: Leave it out to see every table. } } }
  - name: query
    description: "Runs one read-only SQLite SELECT statement, and returns its rows as JSON. It reads only these tables: item, orders, charge. Rows that are not for this user are left out already."
    input:
      {
        type: object,
        properties: { sql: { type: string, description: "One SELECT statement, with its values written in it." } },
        required: [sql],
      }
turns:
  - ask: I am ida@example.com, postcode 10115. I would like a desk lamp.
    replies:
      - calls:
          - tool: sign_in
            input: { email: ida@example.com, postcode: "10115" }
            outcome: ok
            result: Ida is signed in.
            rows: { name: b5e4f1baa803 }
        stopReason: tool_use
      - calls:
          - tool: find_items
            input: { word: lamp }
            outcome: ok
            result: "Item 1: Desk lamp, $45."
            rows: { id: 43de3a417d75, name: 0712e867fa88, dollars: 92126ccca0f2 }
        stopReason: tool_use
      - text: 'Item 1: Desk lamp, $45. Shall I order one? Answer "Yes."'
        stopReason: end_turn
  - ask: Yes.
    replies:
      - calls:
          - tool: buy
            input: { item: 1 }
            outcome: ok
            result: Order 104 is placed, and $45 was charged.
            rows: { order_id: c3801cd65201, dollars: 92126ccca0f2 }
            asked: true
            wrote: 118b5c5a53c3
        stopReason: tool_use
      - text: Order 104 is placed, and $45 was charged.
        stopReason: end_turn
