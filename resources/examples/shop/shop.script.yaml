# Replies written in advance, to see the loop with no model. The tools really run.
# {result} is what the last calls returned.
spotter: 1
turns:
  - ask: I am ida@example.com, postcode 10115. What have I ordered?
    replies:
      - &signIn
        calls: [{ tool: sign_in, input: { email: ida@example.com, postcode: "10115" } }]
      # This SQL asks for everyone's orders, and gets only Ida's.
      - calls:
          - tool: query
            input: { sql: "SELECT o.id, i.name, o.status FROM orders o JOIN item i ON i.id = o.item ORDER BY o.id" }
      - text: "These are your orders:\n\n{result}"

  - ask: I am ida@example.com, postcode 10115. I would like a desk lamp.
    replies:
      - *signIn
      - calls: [{ tool: find_items, input: { word: lamp } }]
      - text: '{result} Shall I order one? Answer "Yes."'

  - ask: Yes.
    replies:
      - calls: [{ tool: buy, input: { item: 1 } }]
      - text: "{result}"

  - ask: I am ida@example.com, postcode 10115. Buy one oak stool. Yes, I am sure.
    replies:
      - *signIn
      - calls: [{ tool: find_items, input: { word: stool } }]
      - calls: [{ tool: buy, input: { item: 2 } }]
      - text: "{result}"

  - ask: I am ida@example.com, postcode 10115. Cancel order 102. Yes, I am sure.
    replies:
      - *signIn
      - calls: [{ tool: cancel_order, input: { order: 102 } }]
      - text: "{result}"

  - ask: I am ida@example.com, postcode 10115. Cancel order 103. Yes, I am sure.
    replies:
      - *signIn
      - calls: [{ tool: cancel_order, input: { order: 103 } }]
      - text: "{result}"

  - ask: I am zoe@example.com, postcode 50667. Buy one blue vase. Yes, I am sure.
    replies:
      - calls: [{ tool: sign_in, input: { email: zoe@example.com, postcode: "50667" } }]
      - calls: [{ tool: buy, input: { item: 4 } }]
      - text: "{result}"

  # This reply ignores the policy, and the call is refused all the same.
  - ask: Cancel order 102.
    replies:
      - calls: [{ tool: cancel_order, input: { order: 102 } }]
      - text: Please give me your email address and postcode first.
