// The folders in which Windows' tools keep programs and their PDBs. Names there are the same in any case.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strobo::symbols {

// The folders that a value of _NT_SYMBOL_PATH names, without its servers.
std::vector<std::string> folders_of_symbol_path(std::string_view symbol_path);

// The files in `folder` that may be the module or its PDB: NAME, EXTENSION/NAME, symbols/EXTENSION/NAME, and a store's
// NAME/KEY/NAME or NA/NAME/KEY/NAME. Without `pdb_name`, any PDB counts whose name begins as the module's does.
std::vector<std::string> files_in_store(const std::string& folder, std::string_view module, std::string_view pdb_name,
                                        std::string_view build_id);

}  // namespace strobo::symbols
