// Without LLVM, Windows' dbghelp reads PDBs and Microsoft's mangled names. It is given only a PDB whose identity has
// been checked, and no symbol path, so it calls no server.
#include "profile/windows/wide.h"
// This needs <windows.h> first.
#include <dbghelp.h>

#include <array>
#include <cstring>
#include <mutex>
#include <stdexcept>

#include "profile/limits.h"
#include "profile/text.h"
#include "symbols/demanglers.h"
#include "symbols/pdb.h"
#include "symbols/pdb_identity.h"

namespace strobo::symbols {
namespace {

using profile::narrowed;
using profile::widened;

constexpr DWORD64 kBase = 0x1'0000'0000;  // Where dbghelp is told that each module is.
constexpr DWORD kUnknownSize = 0x7fff'0000;
constexpr ULONG kFunctionTag = 5, kPublicTag = 10;

// All of dbghelp must be called from one thread at a time.
std::mutex dbghelp_mutex;

// MinGW's import library lacks those for inlined frames.
template <typename Function>
Function* later_function(const char* name) {
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"dbghelp.dll"), name)));
}

struct InlineFunctions {
  template <typename... Parameters>
  using Query = BOOL WINAPI(HANDLE, DWORD64, Parameters...);

  DWORD(WINAPI* count)(HANDLE, DWORD64) = later_function<DWORD WINAPI(HANDLE, DWORD64)>("SymAddrIncludeInlineTrace");
  Query<DWORD, DWORD64, DWORD64, DWORD*, DWORD*>* innermost =
      later_function<Query<DWORD, DWORD64, DWORD64, DWORD*, DWORD*>>("SymQueryInlineTrace");
  Query<ULONG, DWORD64*, SYMBOL_INFOW*>* symbol =
      later_function<Query<ULONG, DWORD64*, SYMBOL_INFOW*>>("SymFromInlineContextW");
  Query<ULONG, DWORD64, DWORD*, IMAGEHLP_LINEW64*>* line =
      later_function<Query<ULONG, DWORD64, DWORD*, IMAGEHLP_LINEW64*>>("SymGetLineFromInlineContextW");

  bool are_there() const { return count != nullptr && innermost != nullptr && symbol != nullptr && line != nullptr; }
};

struct SymbolBuffer {
  SymbolBuffer() {
    info.SizeOfStruct = sizeof info;
    info.MaxNameLen = static_cast<ULONG>(rest.size());
  }
  std::string name() const { return narrowed(info.Name); }

  SYMBOL_INFOW info{};
  std::array<wchar_t, profile::kMaxNameSize / 4> rest{};
};

class DbghelpPdb final : public Pdb {
 public:
  DbghelpPdb(const MappedFile& file, const ObjectFile* image) {
    const std::lock_guard lock(dbghelp_mutex);
    SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS | SYMOPT_IGNORE_CVREC | SYMOPT_IGNORE_NT_SYMPATH |
                  SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    std::string folder(profile::folder_part(file.path));
    if (!SymInitializeW(session(), widened(folder.empty() ? "." : folder).c_str(), FALSE))
      throw std::runtime_error("dbghelp could not be started");
    // Wine's finds a PDB only by way of its program.
    const std::string identity = pdb_identity(file.bytes);
    if (load(file.path, kUnknownSize, identity) || (image != nullptr && load(image->path(), 0, identity))) return;
    SymCleanup(session());
    throw std::runtime_error("dbghelp could not read it");
  }

  ~DbghelpPdb() override {
    const std::lock_guard lock(dbghelp_mutex);
    SymCleanup(session());
  }

  bool has_lines() const override { return has_lines_; }

  std::vector<DebugFrame> frames_at(uint64_t address) override {
    const std::lock_guard lock(dbghelp_mutex);
    const DWORD64 place = kBase + address;
    SymbolBuffer symbol;
    DWORD64 offset = 0;
    // It gives the nearest symbol before, however far that is.
    if (!SymFromAddrW(session(), place, &offset, &symbol.info) || symbol.info.Tag != kFunctionTag ||
        place - symbol.info.Address >= symbol.info.Size) {
      return {};
    }
    std::vector<DebugFrame> frames = {{{plain_microsoft_name(symbol.name())}}};
    IMAGEHLP_LINEW64 line{sizeof line};
    DWORD unused = 0;
    if (SymGetLineFromAddrW64(session(), place, &unused, &line)) set_line(frames.back(), line);

    DWORD context = 0;
    const DWORD depth = inlined_.are_there() ? inlined_.count(session(), place) : 0;
    if (depth == 0 || !inlined_.innermost(session(), place, 0, place, place, &context, &unused)) return frames;
    for (DWORD outward = depth; outward-- != 0 && frames.size() < profile::kMaxInlineDepth;) {
      DebugFrame& frame = frames.emplace_back();
      if (inlined_.symbol(session(), place, context + outward, &offset, &symbol.info))
        frame.function.name = plain_microsoft_name(symbol.name());
      if (inlined_.line(session(), place, context + outward, 0, &unused, &line)) set_line(frame, line);
    }
    return frames;
  }

  std::optional<FunctionName> public_at(uint64_t address) override {
    SymbolBuffer symbol;
    {
      const std::lock_guard lock(dbghelp_mutex);
      DWORD64 offset = 0;
      if (!SymFromAddrW(session(), kBase + address, &offset, &symbol.info)) return std::nullopt;
    }
    if (symbol.info.Tag != kPublicTag || symbol.info.Address != kBase + address) return std::nullopt;
    return demangle(symbol.name());
  }

 private:
  // Any value will do that no other caller of dbghelp has.
  HANDLE session() { return this; }

  bool load(const std::string& path, DWORD size, std::string_view identity) {
    if (SymLoadModuleExW(session(), nullptr, widened(path).c_str(), nullptr, kBase, size, nullptr, 0) == 0)
      return false;
    IMAGEHLP_MODULEW64 module{sizeof module};
    if (SymGetModuleInfoW64(session(), kBase, &module) && module.SymType == SymPdb && !module.PdbUnmatched &&
        std::memcmp(&module.PdbSig70, identity.data(), sizeof module.PdbSig70) == 0) {
      return true;
    }
    SymUnloadModule64(session(), kBase);
    return false;
  }

  void set_line(DebugFrame& frame, const IMAGEHLP_LINEW64& line) {
    has_lines_ = true;
    frame.file = line.FileName == nullptr ? "" : narrowed(line.FileName);
    frame.line = real_line(line.LineNumber);
  }

  InlineFunctions inlined_;
  bool has_lines_ = false;
};

}  // namespace

std::unique_ptr<Pdb> Pdb::read(const MappedFile& file, const ObjectFile* image) {
  return std::make_unique<DbghelpPdb>(file, image);
}

std::string demangle_microsoft(const std::string& symbol) {
  constexpr DWORD kPlain = UNDNAME_NO_MS_KEYWORDS | UNDNAME_NO_FUNCTION_RETURNS | UNDNAME_NO_ALLOCATION_LANGUAGE |
                           UNDNAME_NO_ACCESS_SPECIFIERS | UNDNAME_NO_MEMBER_TYPE;
  std::string name(profile::kMaxNameSize, '\0');
  const std::lock_guard lock(dbghelp_mutex);
  name.resize(UnDecorateSymbolName(symbol.c_str(), name.data(), static_cast<DWORD>(name.size()), kPlain));
  return name == symbol ? "" : name;
}

}  // namespace strobo::symbols
