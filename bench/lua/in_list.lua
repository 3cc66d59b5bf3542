-- Selects or updates a list of rows by primary key, in one statement.

require("oltp_common")

sysbench.cmdline.options.list_size = {"Number of ids in the list", 100}
sysbench.cmdline.options.first_id = {"Always list the ids from this one; 0 for random ids", 0}
sysbench.cmdline.options.update = {"Set c instead of selecting it", false}

local lists = {}

function prepare_statements()
   local head = sysbench.opt.update and "UPDATE sbtest%d SET c=?" or "SELECT c FROM sbtest%d"
   local marks = string.rep("?", sysbench.opt.list_size, ",")
   for number = 1, sysbench.opt.tables do
      local statement = con:prepare(head:format(number) .. " WHERE id IN (" .. marks .. ")")
      local list = {statement = statement, ids = {}}
      for i = 1, sysbench.opt.list_size do
         list.ids[i] = statement:bind_create(sysbench.sql.type.INT)
      end
      if sysbench.opt.update then
         list.c = statement:bind_create(sysbench.sql.type.CHAR, 120)
         statement:bind_param(list.c, unpack(list.ids))
      else
         statement:bind_param(unpack(list.ids))
      end
      lists[number] = list
      stmt[number].in_list = statement -- oltp_common closes these.
   end
end

function event()
   local list = lists[sysbench.rand.uniform(1, sysbench.opt.tables)]
   local first = sysbench.opt.first_id
   for i, id in ipairs(list.ids) do
      id:set(first > 0 and first + i - 1 or sysbench.rand.default(1, sysbench.opt.table_size))
   end
   if list.c then
      list.c:set(get_c_value())
   end
   list.statement:execute()
end
