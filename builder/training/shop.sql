-- A web shop. Its tables take the server's default collation.
CREATE DATABASE shop;
USE shop;

CREATE TABLE customers (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  email VARCHAR(190) NOT NULL UNIQUE,
  name VARCHAR(100) NOT NULL,
  country CHAR(2) NOT NULL,
  phone VARCHAR(20),
  born DATE,
  credit DECIMAL(12, 2) NOT NULL DEFAULT 0,
  preferences JSON,
  joined DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
  changed TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  KEY (country, name)
);

CREATE TABLE categories (
  id SMALLINT PRIMARY KEY,
  parent_id SMALLINT,
  title VARCHAR(60) NOT NULL,
  KEY (parent_id)
);

CREATE TABLE products (
  id INT PRIMARY KEY,
  sku CHAR(10) NOT NULL UNIQUE,
  category_id SMALLINT NOT NULL,
  title VARCHAR(200) NOT NULL,
  price DECIMAL(10, 2) NOT NULL,
  weight DOUBLE,
  listed BOOLEAN NOT NULL,
  description TEXT,
  attributes JSON,
  picture MEDIUMBLOB,
  KEY (category_id, price),
  KEY (title),
  FOREIGN KEY (category_id) REFERENCES categories (id)
);

CREATE TABLE stock (
  warehouse CHAR(3),
  product_id INT,
  quantity INT NOT NULL,
  PRIMARY KEY (warehouse, product_id),
  FOREIGN KEY (product_id) REFERENCES products (id)
);

CREATE TABLE purchases (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT UNSIGNED NOT NULL,
  status ENUM('new', 'paid', 'sent', 'cancelled') NOT NULL DEFAULT 'new',
  total DECIMAL(14, 2) NOT NULL DEFAULT 0,
  placed DATETIME(3) NOT NULL,
  sent DATETIME,
  note VARCHAR(500),
  KEY (customer_id, placed),
  KEY (status, placed),
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);

CREATE TABLE purchase_lines (
  purchase_id BIGINT,
  line TINYINT UNSIGNED,
  product_id INT NOT NULL,
  quantity SMALLINT NOT NULL CHECK (quantity > 0),
  price DECIMAL(10, 2) NOT NULL,
  PRIMARY KEY (purchase_id, line),
  FOREIGN KEY (purchase_id) REFERENCES purchases (id) ON DELETE CASCADE,
  FOREIGN KEY (product_id) REFERENCES products (id)
);

CREATE TABLE baskets (
  cookie BINARY(12) PRIMARY KEY,
  customer_id BIGINT UNSIGNED,
  visits INT UNSIGNED NOT NULL DEFAULT 1,
  contents BLOB,
  touched TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)
);

CREATE TABLE phrases (
  language CHAR(2),
  name VARCHAR(80),
  wording TEXT NOT NULL,
  PRIMARY KEY (language, name)
);

CREATE TABLE page_views (
  id BIGINT AUTO_INCREMENT,
  seen DATETIME NOT NULL,
  customer_id BIGINT UNSIGNED,
  path VARCHAR(255) NOT NULL,
  seconds FLOAT,
  PRIMARY KEY (id, seen),
  KEY (customer_id)
) PARTITION BY RANGE COLUMNS (seen) (
  PARTITION q1 VALUES LESS THAN ('2025-04-01'),
  PARTITION q2 VALUES LESS THAN ('2025-07-01'),
  PARTITION q3 VALUES LESS THAN ('2025-10-01'),
  PARTITION later VALUES LESS THAN (MAXVALUE)
);

CREATE TABLE status_changes (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  purchase_id BIGINT NOT NULL,
  detail JSON NOT NULL
);

CREATE VIEW catalogue AS
  SELECT p.id, p.title, p.price, c.title AS category
  FROM products p JOIN categories c ON c.id = p.category_id WHERE p.listed;

DELIMITER //
CREATE TRIGGER record_status AFTER UPDATE ON purchases FOR EACH ROW
  IF NEW.status <> OLD.status THEN
    INSERT INTO status_changes (purchase_id, detail)
      VALUES (NEW.id, JSON_OBJECT('from', OLD.status, 'to', NEW.status));
  END IF//

CREATE FUNCTION with_tax(amount DECIMAL(14, 2), country CHAR(2)) RETURNS DECIMAL(14, 2)
  DETERMINISTIC
  RETURN amount * CASE country WHEN 'DE' THEN 1.19 WHEN 'SE' THEN 1.25 ELSE 1.1 END//

CREATE PROCEDURE settle(buyer BIGINT UNSIGNED, OUT paid DECIMAL(14, 2))
BEGIN
  DECLARE finished BOOLEAN DEFAULT FALSE;
  DECLARE purchase BIGINT;
  DECLARE amount DECIMAL(14, 2);
  DECLARE home CHAR(2);
  DECLARE unpaid CURSOR FOR
    SELECT id, total FROM purchases WHERE customer_id = buyer AND status = 'new';
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET finished = TRUE;
  SET paid = 0;
  START TRANSACTION;
  SELECT country INTO home FROM customers WHERE id = buyer FOR UPDATE;
  OPEN unpaid;
  each_purchase: LOOP
    FETCH unpaid INTO purchase, amount;
    IF finished THEN
      LEAVE each_purchase;
    END IF;
    UPDATE purchases SET status = 'paid' WHERE id = purchase;
    SET paid = paid + with_tax(amount, home);
  END LOOP;
  CLOSE unpaid;
  UPDATE customers SET credit = credit - paid WHERE id = buyer;
  COMMIT;
END//
