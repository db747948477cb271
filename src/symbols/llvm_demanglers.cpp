#include <llvm/Demangle/Demangle.h>

#include "symbols/demanglers.h"
#include "symbols/symbols.h"

namespace strobo::symbols {

bool has_llvm() { return true; }

FunctionName demangle_itanium(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return {};
  if (!demangler.isFunction()) return {take_text(demangler.finishDemangle(nullptr, nullptr))};
  return {take_text(demangler.getFunctionName(nullptr, nullptr)),
          take_text(demangler.getFunctionParameters(nullptr, nullptr))};
}

std::string demangle_rust(const std::string& symbol) { return take_text(llvm::rustDemangle(symbol)); }

std::string demangle_microsoft(const std::string& symbol) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are bits.
  constexpr auto kPlain =
      static_cast<llvm::MSDemangleFlags>(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                                         llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
  return take_text(llvm::microsoftDemangle(symbol, nullptr, nullptr, kPlain));
}

}  // namespace strobo::symbols
