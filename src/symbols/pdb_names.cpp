// LLVM's own computeTypeName would never end on a damaged type that refers to itself.
#include "symbols/pdb_names.h"

#include <llvm/DebugInfo/CodeView/TypeDeserializer.h>
#include <llvm/DebugInfo/CodeView/TypeRecord.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>

#include "profile/limits.h"

namespace strobo::symbols {
namespace {

namespace codeview = llvm::codeview;
using codeview::TypeIndex;

constexpr int kMostTypeLinks = 8;

}  // namespace

const codeview::CVType* PdbNames::find(Table table, TypeIndex index) {
  if (index.isSimple()) return nullptr;
  std::optional<std::vector<codeview::CVType>>& records = table == Table::kTypes ? types_ : ids_;
  if (!records) {
    records.emplace();
    llvm::Expected<llvm::pdb::TpiStream&> stream =
        table == Table::kTypes ? file_.getPDBTpiStream() : file_.getPDBIpiStream();
    if (llvm::errorToBool(stream.takeError())) return nullptr;
    for (const codeview::CVType& record : stream->typeArray()) records->push_back(record);
  }
  return index.toArrayIndex() < records->size() ? &(*records)[index.toArrayIndex()] : nullptr;
}

template <typename Record>
std::optional<Record> PdbNames::find_as(Table table, TypeIndex index, codeview::TypeLeafKind kind) {
  const codeview::CVType* found = find(table, index);
  if (found == nullptr || found->kind() != kind) return std::nullopt;
  return llvm::expectedToStdOptional(codeview::TypeDeserializer::deserializeAs<Record>(found->data()));
}

std::string PdbNames::type_name(TypeIndex type, int links_left) {
  constexpr Table kTypes = Table::kTypes;
  if (type.isNoneType()) return "...";
  if (type.isSimple()) return std::string(TypeIndex::simpleTypeName(type));
  if (links_left == 0) return "?";
  for (const codeview::TypeLeafKind kind : {codeview::LF_CLASS, codeview::LF_STRUCTURE, codeview::LF_INTERFACE}) {
    if (const auto record = find_as<codeview::ClassRecord>(kTypes, type, kind)) return std::string(record->Name);
  }
  if (const auto record = find_as<codeview::UnionRecord>(kTypes, type, codeview::LF_UNION))
    return std::string(record->Name);
  if (const auto record = find_as<codeview::EnumRecord>(kTypes, type, codeview::LF_ENUM))
    return std::string(record->Name);
  if (const auto record = find_as<codeview::ModifierRecord>(kTypes, type, codeview::LF_MODIFIER)) {
    const bool is_constant = (record->Modifiers & codeview::ModifierOptions::Const) != codeview::ModifierOptions::None;
    return type_name(record->ModifiedType, links_left - 1) + (is_constant ? " const" : " volatile");
  }
  if (const auto record = find_as<codeview::PointerRecord>(kTypes, type, codeview::LF_POINTER)) {
    const codeview::PointerMode mode = record->getMode();
    const char* mark = mode == codeview::PointerMode::LValueReference   ? "&"
                       : mode == codeview::PointerMode::RValueReference ? "&&"
                                                                        : "*";
    return type_name(record->ReferentType, links_left - 1) + mark;
  }
  if (const auto record = find_as<codeview::ArrayRecord>(kTypes, type, codeview::LF_ARRAY))
    return type_name(record->ElementType, links_left - 1) + "[]";
  if (const auto record = find_as<codeview::ProcedureRecord>(kTypes, type, codeview::LF_PROCEDURE))
    return type_name(record->ReturnType, links_left - 1) + " (...)";
  return "?";
}

std::string PdbNames::parameters(TypeIndex type) {
  TypeIndex list;
  if (const auto plain = find_as<codeview::ProcedureRecord>(Table::kTypes, type, codeview::LF_PROCEDURE))
    list = plain->ArgumentList;
  if (const auto member = find_as<codeview::MemberFunctionRecord>(Table::kTypes, type, codeview::LF_MFUNCTION))
    list = member->ArgumentList;
  const auto types = find_as<codeview::ArgListRecord>(Table::kTypes, list, codeview::LF_ARGLIST);
  if (!types) return {};
  std::string names;
  for (const TypeIndex parameter : types->ArgIndices) {
    if (names.size() > profile::kMaxNameSize) break;
    names.append(names.empty() ? "" : ", ").append(type_name(parameter, kMostTypeLinks));
  }
  return plain_microsoft_name('(' + names + ')');
}

// A long text is kept in pieces.
std::string PdbNames::text(TypeIndex id) {
  const auto last = find_as<codeview::StringIdRecord>(Table::kIds, id, codeview::LF_STRING_ID);
  if (!last) return {};
  std::string whole;
  if (const auto pieces = find_as<codeview::StringListRecord>(Table::kIds, last->Id, codeview::LF_SUBSTR_LIST)) {
    for (const TypeIndex index : pieces->StringIndices) {
      const auto piece = find_as<codeview::StringIdRecord>(Table::kIds, index, codeview::LF_STRING_ID);
      if (piece && whole.size() < profile::kMaxNameSize) whole += piece->String;
    }
  }
  return whole.append(last->String);
}

FunctionName PdbNames::function(TypeIndex id) {
  const auto named = [&](const std::string& scope, llvm::StringRef name, TypeIndex type) {
    return FunctionName{plain_microsoft_name((scope.empty() ? "" : scope + "::").append(name)), parameters(type)};
  };
  if (const auto plain = find_as<codeview::FuncIdRecord>(Table::kIds, id, codeview::LF_FUNC_ID))
    return named(text(plain->ParentScope), plain->Name, plain->FunctionType);
  if (const auto member = find_as<codeview::MemberFuncIdRecord>(Table::kIds, id, codeview::LF_MFUNC_ID))
    return named(type_name(member->ClassType, 1), member->Name, member->FunctionType);
  return {};
}

}  // namespace strobo::symbols
