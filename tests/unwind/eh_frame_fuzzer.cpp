// The input is an .eh_frame_hdr and all that it points to; it is also tried as an .eh_frame alone.
#include "unwind/cfi.h"
#include "unwind/eh_frame.h"
#include "unwind/fuzzing.h"

namespace strobo::unwind {
namespace {

void check_entry(FuzzedMemory& memory, const Fde& fde) {
  for (const Range part : {fde.common_instructions, fde.instructions}) {
    require(memory.range.start <= part.start && part.start <= part.end && part.end <= memory.range.end);
  }
  CfiInterpreter().run(memory.in_place, fde, fde.function.end - 1);
}

void fuzz(FuzzedMemory& memory) {
  const uint64_t start = memory.range.start, address = start + 0x100;
  Fde fde, again;
  const Search search = find_fde(memory.in_place, start, address, fde);
  require(find_fde(memory.copied, start, address, again) == search);
  if (search == Search::kFound) {
    require(fde.function.contains(address) && again.instructions.start == fde.instructions.start);
    check_entry(memory, fde);
  }
  if (parse_fde(memory.in_place, start + 32, fde)) check_entry(memory, fde);
}

}  // namespace
}  // namespace strobo::unwind

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::FuzzedMemory memory(data, size);
  strobo::unwind::fuzz(memory);
  return 0;
}
