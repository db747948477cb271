// The fields that web/control.js reads.
#pragma once

#include <vector>

#include "export/json_stream.h"
#include "remote/programs.h"

namespace strobo::serve {

void write_programs(exports::JsonStream& json, const std::vector<remote::Program>& programs);
void write_flame(exports::JsonStream& json, const profile::Profile& profile);

}  // namespace strobo::serve
