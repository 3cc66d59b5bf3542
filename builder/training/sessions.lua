-- Short connections, and what connectors, pools and monitors send.

local shop = dofile(sysbench.cmdline.script_path:match(".*/") .. "shop.lua")
local run, send = shop.run, shop.send

shop.serve {
   {30, function()
      shop.reconnect()
      send("SELECT @@version_comment, @@max_allowed_packet, @@session.transaction_isolation")
      send("SET SESSION sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00', autocommit = 1")
      send("USE shop")
      for _ = 1, shop.random(1, 3) do
         run("SELECT contents FROM baskets WHERE cookie = ?", shop.cookie())
      end
   end},
   {30, function() send("SELECT 1") end},
   {10, function()
      send("START TRANSACTION READ ONLY")
      send("SET @buyer = ?", shop.customer())
      send("SELECT DATABASE(), NOW(), name FROM customers WHERE id = @buyer")
      send("ROLLBACK")
   end},
   {5, function() send("SHOW WARNINGS") end},
   {1, function() send("SHOW VARIABLES LIKE 'character_set%'") end},
   {1, function() send("SHOW GLOBAL STATUS LIKE 'Threads%'") end},
   {1, function() send("SHOW FULL COLUMNS FROM products") end},
   {1, function()
      send(shop.one_of("SHOW TABLES", "SHOW PROCESSLIST", "SHOW CREATE TABLE stock"))
   end},
}
