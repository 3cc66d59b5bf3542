-- Transactions and single writes.

local shop = dofile(sysbench.cmdline.script_path:match(".*/") .. "shop.lua")
local run, send, random = shop.run, shop.send, shop.random
local CHECK_VIOLATED = 3819

local function buy()
   local customer, warehouse = shop.customer(), shop.warehouse()
   send("START TRANSACTION")
   run("SELECT name, credit FROM customers WHERE id = ?", customer)
   run("INSERT INTO purchases (customer_id, placed) VALUES (?, NOW(3))", customer)
   local purchase = tonumber(shop.value_of("SELECT LAST_INSERT_ID()"))
   for line = 1, random(1, 4) do
      -- Best sellers make sessions wait for each other, and now and then deadlock.
      local product, quantity = shop.one_of(random(1, 8), shop.product()), random(1, 3)
      run("SELECT quantity FROM stock WHERE warehouse = ? AND product_id = ? FOR UPDATE",
          warehouse, product)
      run("UPDATE stock SET quantity = quantity - ? WHERE warehouse = ? AND product_id = ?",
          quantity, warehouse, product)
      run("INSERT INTO purchase_lines SELECT ?, ?, id, ?, price FROM products WHERE id = ?",
          purchase, line, quantity, product)
   end
   run([[UPDATE purchases
         SET total = (SELECT SUM(quantity * price) FROM purchase_lines WHERE purchase_id = ?)
         WHERE id = ?]], purchase, purchase)
   send(random(1, 10) == 1 and "ROLLBACK" or "COMMIT")
end

local function dispatch()
   send("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
   send("BEGIN")
   run([[SELECT id FROM purchases WHERE status = 'paid' ORDER BY placed LIMIT 2
         FOR UPDATE SKIP LOCKED]])
   run("UPDATE purchases SET status = 'sent', sent = NOW() WHERE id = ?", shop.purchase())
   send("COMMIT")
end

local function change_of_mind()
   send("SET autocommit = 0")
   send("SAVEPOINT before_changes")
   run("DELETE FROM purchases WHERE id = ?", shop.purchase())
   shop.expect_error(CHECK_VIOLATED, "INSERT INTO purchase_lines VALUES (?, 9, ?, 0, 1)",
                     shop.purchase(), shop.product())
   send("ROLLBACK TO before_changes")
   send("COMMIT")
   send("SET autocommit = 1")
end

local function log_views()
   local rows, values = random(1, 8), {}
   for _ = 1, rows do
      table.insert(values, shop.day() .. " 12:30:00")
      table.insert(values, shop.customer())
      table.insert(values, "/product/" .. shop.sku())
   end
   run("INSERT INTO page_views (seen, customer_id, path) VALUES (?, ?, ?)" ..
          (", (?, ?, ?)"):rep(rows - 1), unpack(values))
end

shop.serve {
   {6, buy},
   {2, dispatch},
   {1, change_of_mind},
   {5, log_views},
   {2, function() run("CALL settle(?, @paid)", shop.customer()) end},
   {6, function()
      run([[INSERT INTO baskets (cookie, customer_id, contents) VALUES (?, ?, ?) AS new
            ON DUPLICATE KEY UPDATE visits = visits + 1, contents = new.contents,
              touched = NOW(6)]],
          shop.cookie(), shop.customer(), ("'" .. shop.sku() .. "',"):rep(random(1, 30)))
   end},
   {1, function() run("REPLACE INTO baskets (cookie) VALUES (?)", shop.cookie()) end},
   {2, function() run("DELETE FROM baskets WHERE cookie = ?", shop.cookie()) end},
   {2, function()
      run("INSERT IGNORE INTO customers (email, name, country, preferences) VALUES (?, ?, ?, ?)",
          ("buyer%d@example.com"):format(random(3000, 9000)), shop.word() .. " O'Neill",
          shop.country(), '{"news": true, "likes": ["Birch", 7]}')
   end},
   {3, function()
      run("UPDATE customers SET phone = ?, name = ? WHERE email = ?",
          "+" .. random(1, 1e9), shop.word() .. " " .. random(1, 1e6), shop.email())
   end},
   {2, function()
      run([[UPDATE products SET price = ?, attributes = JSON_SET(attributes, '$.size', ?)
            WHERE id = ?]], random(1, 300) .. ".99", random(0, 11), shop.product())
   end},
   {1, function()
      local first = shop.product()
      run([[UPDATE stock SET quantity = quantity + 50
            WHERE warehouse = ? AND product_id BETWEEN ? AND ?]],
          shop.warehouse(), first, first + 20)
   end},
   {1, function()
      local first = random(1, 10000)
      run("DELETE FROM page_views WHERE id >= ? AND id < ?", first, first + 10)
   end},
}
