-- Creates shop.db when it is missing. Delete that file to get these made-up rows back.
-- This script and the tools' SQL also run on PostgreSQL.
CREATE TABLE customer (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL UNIQUE,
  postcode TEXT NOT NULL,
  active BOOLEAN NOT NULL DEFAULT TRUE
);

CREATE TABLE item (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  dollars INTEGER NOT NULL,
  stock INTEGER NOT NULL CHECK (stock >= 0)
);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer INTEGER NOT NULL REFERENCES customer,
  item INTEGER NOT NULL REFERENCES item,
  quantity INTEGER NOT NULL,
  status TEXT NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'sent', 'cancelled'))
);

-- A refund is a negative charge.
CREATE TABLE charge (
  order_id INTEGER NOT NULL REFERENCES orders,
  dollars INTEGER NOT NULL,
  PRIMARY KEY (order_id, dollars)
);

INSERT INTO customer VALUES
  (1, 'Ida', 'ida@example.com', '10115', TRUE),
  (2, 'Max', 'max@example.com', '20095', TRUE),
  (3, 'Zoe', 'zoe@example.com', '50667', FALSE);

INSERT INTO item VALUES
  (1, 'Desk lamp', 45, 3),
  (2, 'Oak stool', 80, 0),
  (3, 'Wool rug', 210, 5),
  (4, 'Blue vase', 25, 12);

INSERT INTO orders VALUES
  (101, 1, 4, 2, 'sent'),
  (102, 1, 3, 1, 'open'),
  (103, 2, 2, 1, 'open');

INSERT INTO charge VALUES (101, 50), (102, 210), (103, 80);
