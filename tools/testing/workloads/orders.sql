-- SPDX-License-Identifier: GPL-2.0
-- A small shop's books: load, index, join, group and sort.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);

INSERT INTO customers
SELECT value, printf('customer %d', value), printf('city %d', value * 31 % 97)
FROM generate_series(1, 1000);

INSERT INTO orders
SELECT value, 1 + value * 7919 % 1000, printf('item %x', value * 104729 % 509), value * 613 % 9973
FROM generate_series(1, 12000);

CREATE INDEX by_customer ON orders (customer, item);

SELECT city, count(*), sum(cents)
FROM orders JOIN customers ON customers.id = customer
GROUP BY city ORDER BY 3 DESC LIMIT 5;

SELECT item, count(DISTINCT customer), avg(cents)
FROM orders WHERE item LIKE '%a%'
GROUP BY item ORDER BY 2 DESC LIMIT 5;

SELECT name, (SELECT max(cents) FROM orders WHERE customer = customers.id) AS largest
FROM customers ORDER BY largest DESC LIMIT 5;
