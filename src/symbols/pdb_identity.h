#pragma once

#include <string>
#include <string_view>

namespace strobo::symbols {

bool is_pdb(std::string_view bytes);

// The GUID and age of a PDB, as the build id of its program has them. Empty for any other file.
std::string pdb_identity(std::string_view bytes);

// The name of the folder in which a symbol store keeps the PDB that has this identity.
std::string store_key(std::string_view identity);

}  // namespace strobo::symbols
