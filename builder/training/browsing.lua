-- Short reads that are more than a lookup.

local shop = dofile(sysbench.cmdline.script_path:match(".*/") .. "shop.lua")
local run, random = shop.run, shop.random

shop.serve {
   {4, function()
      run([[SELECT id, title, price FROM products WHERE category_id = ? AND price >= ? AND listed
            ORDER BY price LIMIT 10]], shop.category(), random(1, 200))
   end},
   {4, function()
      run("SELECT * FROM purchases WHERE customer_id = ? ORDER BY placed DESC LIMIT 5",
          shop.customer())
   end},
   {4, function()
      local ids = {}
      for i = 1, random(2, 16) do ids[i] = shop.product() end
      run("SELECT id, sku, title, price FROM products WHERE id IN (?" ..
             (", ?"):rep(#ids - 1) .. ")", unpack(ids))
   end},
   {2, function()
      run("SELECT id, name FROM customers WHERE email IN (?, ?, ?)",
          shop.email(), shop.email(), shop.email())
   end},
   {4, function()
      run([[SELECT p.title, l.quantity, l.quantity * l.price AS amount, o.status, c.name
            FROM purchases o JOIN customers c ON c.id = o.customer_id
              JOIN purchase_lines l ON l.purchase_id = o.id JOIN products p ON p.id = l.product_id
            WHERE o.id = ? ORDER BY l.line]], shop.purchase())
   end},
   {2, function()
      run([[SELECT c.name, COUNT(o.id), COALESCE(SUM(o.total), 0), MAX(o.placed)
            FROM customers c LEFT JOIN purchases o ON o.customer_id = c.id
            WHERE c.email = ? GROUP BY c.id]], shop.email())
   end},
   {2, function()
      run("SELECT id, title FROM products WHERE title LIKE ? ORDER BY title LIMIT 10 OFFSET 5",
          shop.word() .. "%")
   end},
   {2, function()
      run("SELECT name, phone FROM customers WHERE country = ? AND name > ? ORDER BY name LIMIT 15",
          shop.country(), shop.word())
   end},
   {2, function() run("SELECT * FROM catalogue WHERE id = ?", shop.product()) end},
   {3, function()
      run("SELECT COUNT(*) FROM purchase_lines WHERE product_id = ?", shop.product())
   end},
   {2, function()
      run("SELECT 1 FROM purchases WHERE id = ? AND status <> 'cancelled' AND sent IS NULL LIMIT 1",
          shop.purchase())
   end},
   {2, function()
      run([[SELECT UPPER(SUBSTRING_INDEX(name, ' ', 1)), CONCAT(LEFT(email, 3), '***'),
              TIMESTAMPDIFF(YEAR, born, NOW()), DATE_FORMAT(joined, '%e %M %Y'),
              IFNULL(REPLACE(phone, '+', '00'), '-'), ROUND(credit * 1.07, 2), CHAR_LENGTH(name),
              preferences->>'$.likes[0]'
            FROM customers WHERE id = ?]], shop.customer())
   end},
   {1, function()
      run([[SELECT title, (SELECT SUM(quantity) FROM stock WHERE product_id = p.id) FROM products p
            WHERE category_id = ? AND attributes->'$.size' > ?
            ORDER BY weight DESC, title LIMIT 5]],
          shop.category(), random(0, 10))
   end},
   {1, function()
      run([[SELECT DISTINCT other.product_id
            FROM purchase_lines one JOIN purchase_lines other USING (purchase_id)
            WHERE one.product_id = ? AND other.line <> one.line]], shop.product())
   end},
   {1, function()
      run("SELECT id, name FROM customers WHERE id = ? OR email = ?", shop.customer(), shop.email())
   end},
   {1, function()
      run("SELECT path, seen FROM page_views WHERE customer_id = ? AND seen >= ?",
          shop.customer(), shop.day())
   end},
}
