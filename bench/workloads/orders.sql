-- A few seconds of work for sqlite3: inserts, an index, a join and a window function.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

INSERT INTO customers SELECT value, printf('customer %d', value), value * 7919 % 500 FROM generate_series(1, 50000);
INSERT INTO orders
  SELECT value, 1 + value * 104729 % 50000, value * 31 % 10000, printf('%x', value * 2654435761 % 4294967296)
  FROM generate_series(1, 800000);
CREATE INDEX orders_by_customer ON orders(customer);

SELECT city, sum(cents) FROM orders JOIN customers ON customers.id = customer GROUP BY city ORDER BY 2 DESC LIMIT 3;
SELECT count(DISTINCT note) FROM orders WHERE note LIKE '%a%b%';
SELECT max(total) FROM (SELECT sum(cents) OVER (PARTITION BY customer ORDER BY id) AS total FROM orders);
