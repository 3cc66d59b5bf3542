-- Queries that read thousands of rows.

local shop = dofile(sysbench.cmdline.script_path:match(".*/") .. "shop.lua")
local run, random = shop.run, shop.random

shop.serve {
   {2, function() run("SELECT COUNT(*) FROM " .. shop.one_of("purchases", "page_views")) end},
   {2, function()
      run([[SELECT DATE_FORMAT(placed, '%Y-%m') AS month, status, COUNT(*), SUM(total), AVG(total)
            FROM purchases WHERE placed >= ? GROUP BY month, status ORDER BY month]], shop.day())
   end},
   {2, function()
      run([[SELECT k.title, SUM(l.quantity * l.price) AS revenue, COUNT(DISTINCT o.customer_id)
            FROM purchases o JOIN purchase_lines l ON l.purchase_id = o.id
              JOIN products p ON p.id = l.product_id JOIN categories k ON k.id = p.category_id
            WHERE o.status = 'sent' AND o.placed >= ?
            GROUP BY k.title HAVING revenue > 100 ORDER BY revenue DESC LIMIT 10]], shop.day())
   end},
   -- No index serves these two joins, so they use a hash table.
   {1, function()
      run([[SELECT c.country, COUNT(*) FROM customers c JOIN products p ON p.price = c.credit
            WHERE p.weight > ? GROUP BY c.country WITH ROLLUP]], random(1, 50))
   end},
   {1, function()
      run([[SELECT k.title, COUNT(c.id) FROM categories k
              LEFT JOIN customers c ON LEFT(c.name, 5) = LEFT(k.title, 5) AND c.born < '1955-01-01'
            GROUP BY k.id]])
   end},
   {2, function()
      run([[SELECT id, title FROM products WHERE description LIKE ? OR title LIKE '%99%'
            ORDER BY price DESC LIMIT 20]], "%" .. shop.word() .. "%")
   end},
   {1, function()
      run([[SELECT DISTINCT path FROM page_views WHERE seen BETWEEN ? AND '2025-12-31'
              AND seconds > 2.5 AND customer_id IS NOT NULL ORDER BY path]], shop.day())
   end},
   {2, function()
      run([[SELECT name, email FROM customers c WHERE country = ?
              AND id IN (SELECT customer_id FROM purchases WHERE total > ?)
              AND NOT EXISTS (SELECT 1 FROM purchases
                              WHERE customer_id = c.id AND status = 'new')]],
          shop.country(), random(300, 800))
   end},
   {1, function()
      run([[WITH spending AS (SELECT customer_id, SUM(total) AS spent FROM purchases
                              WHERE customer_id < ? GROUP BY customer_id)
            SELECT name, spent, RANK() OVER (PARTITION BY country ORDER BY spent DESC),
              spent / SUM(spent) OVER (PARTITION BY country)
            FROM spending JOIN customers ON id = customer_id]], random(200, 800))
   end},
   {1, function()
      run([[SELECT id, ROW_NUMBER() OVER w, price - LAG(price) OVER w,
              AVG(price) OVER (w ROWS 3 PRECEDING)
            FROM products WHERE category_id = ? WINDOW w AS (ORDER BY title)]], shop.category())
   end},
   {1, function()
      run([[WITH RECURSIVE tree AS (SELECT id FROM categories WHERE id = ?
              UNION ALL SELECT k.id FROM categories k JOIN tree ON k.parent_id = tree.id)
            SELECT category_id, MIN(price), MAX(price), GROUP_CONCAT(sku ORDER BY sku)
            FROM products JOIN tree ON tree.id = category_id GROUP BY category_id]], random(1, 9))
   end},
   {1, function()
      run([[SELECT attributes->>'$.finish' AS finish, JSON_ARRAYAGG(id), STDDEV(weight),
              SUM(CASE WHEN price < 50 THEN 1 ELSE 0 END)
            FROM products WHERE JSON_CONTAINS(attributes, '"home"', '$.tags') AND id < ?
            GROUP BY finish]], shop.product())
   end},
   {1, function()
      run([[SELECT customer_id FROM purchases WHERE DATEDIFF(sent, placed) > 1 AND MONTH(sent) = ?
            UNION
            SELECT id FROM customers WHERE credit > (SELECT AVG(credit) * 1.9 FROM customers)]],
          random(1, 12))
   end},
   {1, function()
      run("SELECT * FROM customers WHERE country = ? ORDER BY joined", shop.country())
   end},
}
