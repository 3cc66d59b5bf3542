-- What an administrator and the nightly jobs do.
SELECT * FROM page_views
  INTO OUTFILE 'views.csv' FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"';
CREATE TABLE old_views (
  id BIGINT PRIMARY KEY,
  seen DATETIME NOT NULL,
  customer_id BIGINT UNSIGNED,
  path VARCHAR(255) NOT NULL,
  seconds FLOAT
);
LOAD DATA INFILE 'views.csv' INTO TABLE old_views
  FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"';
CREATE INDEX by_path ON old_views (path, seen);
ALTER TABLE old_views ADD COLUMN robot BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE old_views SET robot = TRUE WHERE customer_id IS NULL;
DELETE FROM old_views WHERE seen < '2025-03-01';
ALTER TABLE old_views ADD KEY (customer_id), FORCE;
ANALYZE TABLE old_views UPDATE HISTOGRAM ON seconds;

CREATE TABLE spending (PRIMARY KEY (customer_id)) AS
  SELECT customer_id, SUM(total) AS spent FROM purchases GROUP BY customer_id;
UPDATE customers c JOIN spending s ON s.customer_id = c.id
  SET c.credit = c.credit + ROUND(s.spent / 100, 2) WHERE s.spent > 1500;
DELETE s FROM spending s JOIN customers c ON c.id = s.customer_id WHERE c.phone IS NULL;

-- Too little memory for these, so that they spill to disk.
SET sort_buffer_size = 32768, join_buffer_size = 32768, tmp_table_size = 65536;
SELECT path, seen FROM old_views ORDER BY seconds, path;
SELECT path, DATE(seen), COUNT(*) FROM page_views GROUP BY 1, 2;
SELECT COUNT(*) FROM old_views o JOIN purchases p ON p.sent = o.seen;

TRUNCATE old_views;
DROP TABLE old_views, spending;
CHECK TABLE products;
EXPLAIN SELECT * FROM catalogue WHERE price < 10;
SHOW ENGINE INNODB STATUS;
SHOW GLOBAL STATUS;
SHOW GLOBAL VARIABLES;
SHOW TABLE STATUS;
SELECT table_name, column_name, column_type FROM information_schema.columns
  WHERE table_schema = 'shop';
SELECT digest_text, count_star FROM performance_schema.events_statements_summary_by_digest
  ORDER BY sum_timer_wait DESC LIMIT 20;
FLUSH LOGS;
