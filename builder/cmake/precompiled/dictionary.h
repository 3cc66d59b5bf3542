// The headers that most files of the data dictionary read.
#include "standard.h"

#include "mysql/components/services/log_builtins.h"
#include "sql/dd/cache/dictionary_client.h"
#include "sql/dd/impl/raw/raw_record.h"
#include "sql/dd/impl/transaction_impl.h"
#include "sql/dd/types/table.h"
#include "sql/handler.h"
#include "sql/sql_class.h"
#include "sql/table.h"
