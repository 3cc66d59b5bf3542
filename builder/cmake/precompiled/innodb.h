// The headers that most files of InnoDB read.
#include "univ.i"

#include "btr0cur.h"
#include "buf0buf.h"
#include "dict0dd.h"
#include "dict0dict.h"
#include "ha_prototypes.h"
#include "log0chkp.h"
#include "que0que.h"
#include "row0mysql.h"
#include "srv0srv.h"
#include "trx0trx.h"
