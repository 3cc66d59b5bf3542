-- Single rows by a primary or unique key.

local shop = dofile(sysbench.cmdline.script_path:match(".*/") .. "shop.lua")
local run, random = shop.run, shop.random

local function basket() run("SELECT * FROM baskets WHERE cookie = ?", shop.cookie()) end
local function customer() run("SELECT * FROM customers WHERE id = ?", shop.customer()) end

local function stock()
   run("SELECT quantity FROM stock WHERE product_id = ? AND warehouse = ?",
       shop.product(), shop.warehouse())
end

shop.serve {
   {6, customer},
   {4, basket},
   {4, stock},
   {6, function()
      run("SELECT id, name, credit, joined FROM customers WHERE email = ? LIMIT 1", shop.email())
   end},
   {4, function()
      run("SELECT `p`.`title`, `p`.`price` AS `net`, `p`.`weight`, `p`.`listed` " ..
             "FROM `shop`.`products` AS `p` WHERE `p`.`sku` = ?", shop.sku())
   end},
   {3, function() run("/* product page */ SELECT * FROM products WHERE id=?", shop.product()) end},
   {4, function()
      run("select status, total, placed, sent, note from purchases where id = ?", shop.purchase())
   end},
   {3, function()
      run("SELECT product_id, quantity, price FROM purchase_lines " ..
             "WHERE purchase_id = ? AND line = ?", shop.purchase(), random(1, 2))
   end},
   {4, function()
      run("SELECT wording FROM phrases WHERE language = ? AND name = ?",
          shop.one_of("en", "de", "ja"), "page.label." .. random(1, 550))
   end},
   -- Some connectors send every value as a string.
   {2, function()
      run("SELECT sku, title FROM products WHERE id = ?", tostring(shop.product()))
   end},
   -- A text that never repeats.
   {1, function()
      shop.send(("SELECT name FROM customers WHERE id = ? /* trace %d */"):format(random(1, 1e9)),
                shop.customer())
   end},
   {1, function()
      shop.send("BEGIN")
      basket()
      customer()
      stock()
      shop.send("COMMIT")
   end},
}
