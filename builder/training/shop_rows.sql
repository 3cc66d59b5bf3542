-- The shop's first rows, the same every time. shop.lua knows their numbers and their keys.
SET cte_max_recursion_depth = 10000;
CREATE TEMPORARY TABLE numbers (n INT PRIMARY KEY, r BIGINT NOT NULL, word VARCHAR(20) NOT NULL);
INSERT INTO numbers
  WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 10000)
  SELECT n, CRC32(n), ELT(1 + CRC32(-n) % 12, 'Amber', 'Birch', 'Cedar', 'Delta', 'Ember', 'Fjord',
    'Garnet', 'Harbour', 'Indigo', 'Juniper', 'Müller', '青空')
  FROM counter;

INSERT INTO customers (id, email, name, country, phone, born, credit, preferences, joined)
  SELECT n, CONCAT('buyer', n, '@example.com'), CONCAT(word, ' ', LOWER(CONV(r, 10, 36))),
    ELT(1 + r % 6, 'US', 'DE', 'JP', 'BR', 'SE', 'IN'), IF(r % 3, CONCAT('+', r), NULL),
    IF(r % 5, '1950-01-01' + INTERVAL r % 20000 DAY, NULL), r % 50000 / 100,
    IF(r % 4, JSON_OBJECT('news', r % 2 = 0, 'likes', JSON_ARRAY(word, r % 40)), NULL),
    '2020-01-01' + INTERVAL r % 150000000 SECOND
  FROM numbers WHERE n <= 4000;

INSERT INTO categories
  SELECT n, NULLIF(n DIV 4, 0), CONCAT(word, ' goods ', n) FROM numbers WHERE n <= 40;

INSERT INTO products
  SELECT n, CONCAT('SKU-', LPAD(n, 6, '0')), 1 + r % 40, CONCAT(word, ' model ', r % 9973),
    1 + r % 30000 / 100, IF(r % 7, r % 5000 / 7e1, NULL), r % 10 > 0,
    REPEAT(CONCAT('Made of ', word, ' to last. '), 1 + r % 20),
    JSON_OBJECT('finish', word, 'size', r % 12, 'tags', JSON_ARRAY('home', HEX(r % 64))),
    IF(n % 50, NULL, REPEAT(UNHEX(SHA2(n, 256)), 700))
  FROM numbers WHERE n <= 2000;

INSERT INTO stock
  SELECT code, n, 100 + r % 900
  FROM numbers, (VALUES ROW('AMS'), ROW('NYC'), ROW('OSA')) AS warehouses (code) WHERE n <= 2000;

INSERT INTO purchases (id, customer_id, status, total, placed, sent, note)
  SELECT n, 1 + r % 4000, 1 + r DIV 7 % 4, r % 90000 / 100, '2025-01-01' + INTERVAL n * 80 MINUTE,
    IF(r DIV 7 % 4 = 2, '2025-01-03' + INTERVAL n * 80 MINUTE, NULL),
    IF(r % 9, NULL, CONCAT('Leave it with ', word))
  FROM numbers WHERE n <= 6000;

INSERT INTO purchase_lines
  SELECT n, line, p.id, 1 + r % 5, p.price
  FROM numbers JOIN (VALUES ROW(1), ROW(2), ROW(3), ROW(4)) AS places (line) ON line <= 1 + r % 4
    JOIN products p ON p.id = 1 + (r DIV line) % 2000
  WHERE n <= 6000;

INSERT INTO baskets (cookie, customer_id, contents)
  SELECT UNHEX(REPEAT(LPAD(HEX(n * 40503), 8, '0'), 3)), IF(r % 3, n, NULL), REPEAT(word, r % 30)
  FROM numbers WHERE n <= 3000;

INSERT INTO phrases
  SELECT code, CONCAT('page.label.', n), CONCAT_WS(' ', word, code, r)
  FROM numbers, (VALUES ROW('en'), ROW('de'), ROW('ja')) AS languages (code) WHERE n <= 500;

INSERT INTO page_views (seen, customer_id, path, seconds)
  SELECT '2025-01-01' + INTERVAL n * 50 MINUTE, IF(r % 4, 1 + r % 4000, NULL),
    CONCAT('/', LOWER(word), '/', r % 200), r % 1000 / 300
  FROM numbers;

ANALYZE TABLE customers, categories, products, stock, purchases, purchase_lines, page_views;
