// `strobo doctor`.
#pragma once

namespace strobo::cli {

void run_doctor();

}  // namespace strobo::cli
