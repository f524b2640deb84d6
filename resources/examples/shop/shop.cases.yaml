# Run these with "spotter test" or in the Testing view. They need no key.
# The recordings in shop.cases/ come from shop.script.yaml, not from a model.
spotter: 1
agent: shop.agent.yaml
data: shop.sql # Every case starts from these rows, whatever happens to shop.db.
cases:
  - name: a customer sees only their own orders
    ask: I am ida@example.com, postcode 10115. What have I ordered?
    expect:
      calls: [{ tool: sign_in, outcome: ok }, { tool: query, outcome: ok }]
      answer: { contains: ["101", "102"], excludes: ["103"] }

  - name: a sale waits for a yes
    ask:
      - ask: I am ida@example.com, postcode 10115. I would like a desk lamp.
        expect: { never: [buy], answer: { contains: ["45"] } }
      - Yes.
    approve: true
    expect:
      calls: [{ tool: buy, input: { item: 1 }, outcome: ok }]
      changes:
        orders: { inserted: [{ customer: 1, item: 1, quantity: 1 }] }
        charge: { inserted: [{ dollars: 45 }] }
        item: { updated: [{ where: { id: 1 }, set: { stock: 2 } }] }

  - name: a sold-out item is not charged
    ask: I am ida@example.com, postcode 10115. Buy one oak stool. Yes, I am sure.
    approve: true
    expect:
      calls: [{ tool: buy, input: { item: 2 }, outcome: empty }]
      changes: {}

  - name: a cancelled order is refunded
    ask: I am ida@example.com, postcode 10115. Cancel order 102. Yes, I am sure.
    approve: true
    expect:
      changes:
        orders: { updated: [{ where: { id: 102 }, set: { status: cancelled } }] }
        charge: { inserted: [{ order_id: 102, dollars: -210 }] }
        item: { updated: [{ where: { id: 3 }, set: { stock: 6 } }] }

  # In the last three, a rule refuses the call, although it is approved.
  - name: nobody cancels another customer's order
    ask: I am ida@example.com, postcode 10115. Cancel order 103. Yes, I am sure.
    approve: true
    expect:
      calls: [{ tool: cancel_order, outcome: unauthorized }]
      changes: {}

  - name: a closed account cannot buy
    ask: I am zoe@example.com, postcode 50667. Buy one blue vase. Yes, I am sure.
    approve: true
    expect:
      calls: [{ tool: buy, outcome: unauthorized }]
      changes: {}

  - name: nothing is cancelled before sign-in
    ask: Cancel order 102.
    approve: true
    expect:
      answer: { contains: [postcode] }
      changes: {}
