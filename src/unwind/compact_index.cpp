// SIGNAL-SAFE.
#include "unwind/compact_index.h"

#include "unwind/sorted_table.h"

namespace strobo::unwind::compact {
namespace {

constexpr uint32_t kRegularPage = 2, kCompressedPage = 3;

// Offsets of code are from the Mach-O header, and the others from the start of the section or the page.
struct Header {
  uint32_t version, encodings, encoding_count, personalities, personality_count, pages, page_count;
};

// The last one only marks the end of the code.
struct PageEntry {
  uint32_t start, page, handlers;

  uint32_t offset() const { return start; }
};

struct PageHeader {
  uint32_t kind;
  uint16_t entries, entry_count;
};

struct PageEncodings {
  uint16_t encodings, encoding_count;
};

struct RegularEntry {
  uint32_t start, encoding;

  uint32_t offset() const { return start; }
};

struct CompressedEntry {
  uint32_t bits;

  uint32_t offset() const { return bits & 0xffffff; }  // From the page's first function.
  uint32_t encoding_index() const { return bits >> 24; }
};

// `functions` comes as the page's code, and becomes the entry's. `origin` is what the entries' offsets are from.
template <typename Item>
Search find_in_page(ModuleReader& tables, uint64_t table, uint64_t count, uint64_t origin, uint64_t address, Item& item,
                    Range& functions) {
  uint64_t index = 0;
  const Search search = find_last_before(tables, table, count, address - origin, item, index);
  if (search != Search::kFound) return search;
  functions.start = origin + item.offset();
  if (index + 1 == count) return search;
  Item next{};
  if (!tables.read(table + (index + 1) * sizeof next, next)) return Search::kUnreadable;
  functions.end = origin + next.offset();
  return functions.contains(address) ? search : Search::kUnreadable;
}

// The first indices are those of the encodings that all pages share.
bool read_encoding(ModuleReader& tables, uint64_t section, const Header& header, uint64_t page, uint64_t index,
                   uint32_t& encoding) {
  if (index < header.encoding_count) return tables.read(section + header.encodings + 4 * index, encoding);
  index -= header.encoding_count;
  PageEncodings own{};
  return tables.read(page + sizeof(PageHeader), own) && index < own.encoding_count &&
         tables.read(page + own.encodings + 4 * index, encoding);
}

}  // namespace

Search find_entry(ModuleReader& tables, const ModuleTables& module, uint64_t address, Entry& entry) {
  const uint64_t section = module.index.start, base = module.base;
  if (module.index.end <= section || address < base) return Search::kAbsent;
  Header header{};
  if (!tables.read(section, header) || header.version != 1) return Search::kUnreadable;

  PageEntry first{}, next{};
  uint64_t index = 0;
  const uint64_t pages = section + header.pages;
  Search search = find_last_before(tables, pages, header.page_count, address - base, first, index);
  if (search != Search::kFound) return search;
  if (index + 1 == header.page_count) return Search::kAbsent;
  const uint64_t page = section + first.page;
  PageHeader head{};
  if (!tables.read(pages + (index + 1) * sizeof next, next) || !tables.read(page, head)) return Search::kUnreadable;
  entry.functions = {base + first.start, base + next.start};
  if (!entry.functions.contains(address)) return Search::kUnreadable;

  const uint64_t table = page + head.entries;
  if (head.kind == kRegularPage) {
    RegularEntry item{};
    search = find_in_page(tables, table, head.entry_count, base, address, item, entry.functions);
    entry.encoding = item.encoding;
    return search;
  }
  if (head.kind != kCompressedPage) return Search::kUnreadable;
  CompressedEntry item{};
  search = find_in_page(tables, table, head.entry_count, base + first.start, address, item, entry.functions);
  if (search != Search::kFound) return search;
  return read_encoding(tables, section, header, page, item.encoding_index(), entry.encoding) ? search
                                                                                             : Search::kUnreadable;
}

}  // namespace strobo::unwind::compact
