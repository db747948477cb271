// Without LLVM, only Windows can read what Microsoft's tools make.
#include "symbols/demanglers.h"
#include "symbols/pdb.h"

namespace strobo::symbols {

std::unique_ptr<Pdb> Pdb::read(const MappedFile& /*file*/, const ObjectFile* /*image*/) { return nullptr; }

std::string demangle_microsoft(const std::string& /*symbol*/) { return {}; }

}  // namespace strobo::symbols
