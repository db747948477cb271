// SIGNAL-SAFE.
#include "unwind/table_format.h"

namespace strobo::unwind {

const TableFormat kCompactTables{};

}  // namespace strobo::unwind
