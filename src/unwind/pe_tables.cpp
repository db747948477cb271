// SIGNAL-SAFE.
#include "unwind/table_format.h"

namespace strobo::unwind {

const TableFormat kPeTables{};

}  // namespace strobo::unwind
