// What a build without LLVM has in its place.
#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include "symbols/demanglers.h"
#include "symbols/dwarf.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"

namespace strobo::symbols {

bool has_llvm() { return false; }

std::shared_ptr<ObjectFile> read_elf(const MappedFile& /*file*/) { return nullptr; }

std::unique_ptr<Dwarf> Dwarf::read(ObjectFile& /*file*/, const Companions& /*companions*/) { return nullptr; }

FunctionName demangle_itanium([[maybe_unused]] const std::string& symbol) {
#if __has_include(<cxxabi.h>)
  return split_signature(take_text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)));
#else
  return {};
#endif
}

std::string demangle_rust(const std::string& /*symbol*/) { return {}; }

}  // namespace strobo::symbols
