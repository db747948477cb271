#include <cstdlib>
#include <stdexcept>

#include "export/export.h"
#include "import/import.h"
#include "profile/comparison.h"
#include "profile/tables.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  namespace profile = strobo::profile;
  const profile::Recording recording = strobo::imports::parse_any({reinterpret_cast<const char*>(data), size});
  const profile::Profile whole(recording, std::nullopt);
  uint64_t self = 0;
  for (const profile::FunctionCost& cost : function_costs(whole)) self += cost.self;
  if (self != whole.total()) std::abort();

  profile::Comparison comparison;
  for (const auto side : {profile::Comparison::kBefore, profile::Comparison::kAfter}) comparison.add(side, "", whole);
  for (const profile::FunctionChange& function : comparison.finish(true).functions) {
    if (function.self.certain() != 0) std::abort();
  }
  for (const char* name : {"pprof", "html", "speedscope", "svg"})
    strobo::exports::find_format(name).write(whole, {}, [](std::string_view) {});
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}
