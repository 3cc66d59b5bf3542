"""Lookups as applications and their object mappers write them, on a schema unlike sysbench's."""

from __future__ import annotations

from .statements import BEGIN, COMMIT, Column, Event, Table, lookup

_MOMENT = "202#-11-1# 1#:3#:4#"

_CUSTOMERS = Table(
    "customers{table}",
    (
        Column("id", "BIGINT UNSIGNED NOT NULL", "sequence", offset=5_000_000_000),
        Column("email", "VARCHAR(190) NOT NULL", pattern="buyer###.%@example.org"),
        Column("name", "VARCHAR(80) NOT NULL", pattern="Zoë O'Brien ######"),
        Column("phone", "VARCHAR(20)", pattern="+61 4## ### ###", null_every=3),
        Column("tier", "TINYINT NOT NULL", "random_integer", modulus=5),
        Column("balance", "DECIMAL(10,2) NOT NULL", pattern="1###.##"),
        Column("created_at", "DATETIME NOT NULL", pattern=_MOMENT),
    ),
    "id",
    ("UNIQUE KEY by_email (email)",),
)
_SESSIONS = Table(
    "sessions{table}",
    (
        Column("token", "BINARY(16) NOT NULL", "binary", "#" * 16),
        Column("customer_id", "BIGINT UNSIGNED NOT NULL", "sequence", offset=5_000_000_000),
        Column("expires_at", "DATETIME NOT NULL", pattern=_MOMENT),
        Column("payload", "VARBINARY(255) NOT NULL", "binary", "#" * 64),
    ),
    "token",
)
_PRODUCTS = Table(
    "products{table}",
    (
        Column("sku", "VARCHAR(32) NOT NULL", pattern="SKU-##-%"),
        Column("title", "VARCHAR(120) NOT NULL", pattern="Café table no. ######## 🪑"),
        Column("price", "DECIMAL(8,2) NOT NULL", pattern="2#.##"),
        Column("stock", "INT NOT NULL", "random_integer", modulus=1000, offset=-20),
        Column("description", "TEXT", pattern="Made in batch ########. " * 4, null_every=10),
    ),
    "sku",
)
_ORDER_LINES = Table(
    "order_lines{table}",
    (
        Column("order_id", "INT NOT NULL", "sequence", divisor=4, offset=1),
        Column("line_no", "SMALLINT NOT NULL", "sequence", modulus=4, offset=1),
        Column("tenant", "INT NOT NULL", "random_integer", modulus=50),
        Column("reference", "CHAR(24) NOT NULL", pattern="R####/%"),
        Column("quantity", "MEDIUMINT NOT NULL", "random_integer", modulus=9, offset=1),
        Column("shipped_on", "DATE", pattern="202#-12-2#", null_every=4),
    ),
    "order_id, line_no",
    ("UNIQUE KEY by_reference (tenant, reference)",),
)

TABLES = [_CUSTOMERS, _SESSIONS, _PRODUCTS, _ORDER_LINES]

_CUSTOMER = lookup(_CUSTOMERS, "SELECT * FROM customers{table} WHERE id = ?", "id", "*")
_CUSTOMER_QUALIFIED = lookup(
    _CUSTOMERS,
    "SELECT `customers{table}`.`id`, `customers{table}`.`name`, `customers{table}`.`phone` "
    "FROM `customers{table}` WHERE `customers{table}`.`id` = ? LIMIT 1",
    "id",
    "id name phone",
)
_LOGIN = lookup(
    _CUSTOMERS,
    "select c1_0.id,c1_0.balance,c1_0.created_at,c1_0.tier from customers{table} c1_0 "
    "where c1_0.email=?",
    "email",
    "id balance created_at tier",
)
_SESSION = lookup(
    _SESSIONS,
    "/* auth middleware */ SELECT customer_id, expires_at, payload FROM sessions{table} "
    "WHERE token = ?",
    "token",
    "customer_id expires_at payload",
)
_PRODUCT = lookup(
    _PRODUCTS,
    "SELECT `products{table}`.* FROM `products{table}` WHERE `products{table}`.`sku` = ? LIMIT 1 "
    "/*controller=products,action=show*/",
    "sku",
    "*",
)
_PRICE = lookup(
    _PRODUCTS,
    "SELECT p.price AS product_price, p.stock AS product_stock\n"
    "FROM products{table} AS p\nWHERE p.sku = ?",
    "sku",
    "price stock",
)
_LINE = lookup(
    _ORDER_LINES,
    "SELECT quantity, shipped_on, reference FROM order_lines{table} "
    "WHERE (order_id = ? AND line_no = ?)",
    "order_id line_no",
    "quantity shipped_on reference",
)
_LINE_BY_REFERENCE = lookup(
    _ORDER_LINES,
    "select `order_id`, `line_no`, `quantity` from `order_lines{table}` "
    "where `reference` = ? and `tenant` = ? limit 1",
    "reference tenant",
    "order_id line_no quantity",
)

EVENTS: list[Event] = [
    [_CUSTOMER],
    [_CUSTOMER_QUALIFIED],
    [_LOGIN],
    [_SESSION],
    [_PRODUCT],
    [_PRICE],
    [_LINE],
    [_LINE_BY_REFERENCE],
    [BEGIN, _SESSION, _CUSTOMER, _PRICE, _LINE, COMMIT],
]
