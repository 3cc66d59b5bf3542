-- One account for each way of holding a privilege. They can reach nothing but the training data.
CREATE DATABASE sbtest;
CREATE ROLE clerk;
GRANT SELECT, INSERT, UPDATE, DELETE, EXECUTE ON shop.* TO clerk;
GRANT SELECT, INSERT, UPDATE, DELETE ON sbtest.* TO clerk;

CREATE USER by_role IDENTIFIED BY 'training' DEFAULT ROLE clerk;
CREATE USER by_tls IDENTIFIED BY 'training' REQUIRE SSL;
CREATE USER by_database IDENTIFIED BY 'training', by_table IDENTIFIED BY 'training';
GRANT ALL ON shop.* TO by_database, by_tls;
GRANT ALL ON sbtest.* TO by_database, by_tls;

GRANT SELECT ON shop.customers TO by_table;
GRANT SELECT ON shop.products TO by_table;
GRANT SELECT, UPDATE ON shop.stock TO by_table;
GRANT SELECT ON shop.purchases TO by_table;
GRANT SELECT ON shop.purchase_lines TO by_table;
GRANT SELECT ON shop.baskets TO by_table;
GRANT SELECT (language, name, wording) ON shop.phrases TO by_table;

CREATE USER copier IDENTIFIED BY 'training';
GRANT REPLICATION SLAVE ON *.* TO copier;
