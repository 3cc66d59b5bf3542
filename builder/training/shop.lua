-- What the shop's sysbench scripts share: a session in either protocol, random keys of the rows in
-- shop_rows.sql, and the choice of an action for each event.

local shop = {}
local driver, connection, prepared

function shop.random(low, high) return sysbench.rand.uniform(low, high) end
function shop.one_of(...) return (select(shop.random(1, select("#", ...)), ...)) end

function shop.customer() return shop.random(1, 4000) end
function shop.category() return shop.random(1, 40) end
function shop.product() return shop.random(1, 2000) end
function shop.purchase() return shop.random(1, 6000) end
function shop.email() return ("buyer%d@example.com"):format(shop.customer()) end
function shop.sku() return ("SKU-%06d"):format(shop.product()) end
function shop.country() return shop.one_of("US", "DE", "JP", "BR", "SE", "IN") end
function shop.warehouse() return shop.one_of("AMS", "NYC", "OSA") end
function shop.word() return shop.one_of("Amber", "cedar", "Fjord", "Ember", "Müller", "青空") end
function shop.day() return ("2025-%02d-%02d"):format(shop.random(1, 11), shop.random(1, 28)) end

-- One in ten has no row at first.
function shop.cookie() return {hex = ("%08x"):format(shop.random(1, 3300) * 40503):rep(3)} end

local function literal(value)
   if type(value) == "table" then return "0x" .. value.hex end
   if type(value) == "number" then return tostring(value) end
   return "'" .. value:gsub("['\\]", "\\%0") .. "'"
end

local function bound(value)
   if type(value) ~= "table" then return value end
   return (value.hex:gsub("..", function(byte) return string.char(tonumber(byte, 16)) end))
end

-- Sends text. Each ? stands for an integer, a string or {hex = ...}.
function shop.send(sql, ...)
   local values, used = {...}, 0
   connection:query((sql:gsub("%?", function()
      used = used + 1
      return literal(values[used])
   end)))
end

local function prepare(sql, values)
   local statement, parameters = connection:prepare(sql), {}
   for i, value in ipairs(values) do
      local kind = type(value) == "number" and "BIGINT" or "VARCHAR"
      parameters[i] = statement:bind_create(sysbench.sql.type[kind], 1000)
   end
   return {statement = statement, parameters = parameters}
end

-- As send(), but in the protocol that --db-ps-mode asks for.
function shop.run(sql, ...)
   if sysbench.opt.db_ps_mode == "disable" then return shop.send(sql, ...) end
   local values = {...}
   prepared[sql] = prepared[sql] or prepare(sql, values)
   local statement, parameters = prepared[sql].statement, prepared[sql].parameters
   for i, value in ipairs(values) do parameters[i]:set(bound(value)) end
   -- Many connectors send the types with each execution. sysbench's own scripts send them once.
   statement:bind_param(unpack(parameters))
   statement:execute()
end

function shop.value_of(sql) return (connection:query_row(sql)) end

-- The error must also be in --mysql-ignore-errors.
function shop.expect_error(number, sql, ...)
   local succeeded, failure = pcall(shop.run, sql, ...)
   assert(not succeeded, "no error from " .. sql)
   if failure.sql_errno ~= number then error(failure, 0) end
end

local function connect()
   driver = driver or sysbench.sql.driver()
   connection, prepared = driver:connect(), {}
   shop.send("SET NAMES utf8mb4")
end

local function disconnect()
   for _, entry in pairs(prepared) do entry.statement:close() end
   connection:disconnect()
end

-- sysbench's own reconnect() crashes with MariaDB's client library.
function shop.reconnect()
   disconnect()
   connect()
end

-- Makes each event one of the actions, which are {WEIGHT, FUNCTION}.
function shop.serve(actions)
   local tickets = {}
   for _, action in ipairs(actions) do
      for _ = 1, action[1] do table.insert(tickets, action[2]) end
   end
   thread_init, thread_done = connect, disconnect
   function event() tickets[shop.random(1, #tickets)]() end
end

return shop
