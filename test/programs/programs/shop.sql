CREATE TABLE products (sku TEXT PRIMARY KEY, name TEXT NOT NULL, price INTEGER NOT NULL);
CREATE TABLE orders (id TEXT PRIMARY KEY, sku TEXT NOT NULL REFERENCES products, quantity INTEGER NOT NULL);
INSERT INTO products VALUES ('A1', 'Kettle', 30), ('B2', 'Toaster', 45);
