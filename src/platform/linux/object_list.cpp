// The loader keeps a list of modules for debuggers. This follows it as they do, by reads that cannot fault, since
// dl_iterate_phdr takes a lock. A table of what it has found spares most of those reads. SIGNAL-SAFE.
#include "platform/linux/object_list.h"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>

#include "c_library.h"
#include "platform/memory.h"

namespace strobo::platform {
namespace {

struct Place {
  uint64_t start = 0, end = 0;
  uint64_t link = 0;  // Its entry in the list; 0 for the program and the vDSO, which a static program has too.

  bool contains(uint64_t address) const { return address >= start && address < end; }
};

// A module is always added at the end of the list, so hardly ever while the same one is last: only if that one has
// been unloaded, and loaded again into the very same memory.
struct Last {
  uint64_t link = 0, dynamic = 0;
};

// For that case, one miss in so many follows the list anyway.
constexpr uint32_t kMissesPerWalk = 128;
constinit std::atomic<uint32_t> misses{0};  // Any thread adds to it, and nothing is ordered by it.

// Whoever makes `version_` odd writes, and then makes it even. A reader trusts what it has read between two equal, even
// readings of it, and otherwise follows the list itself, so nobody waits. Stores release and loads acquire.
class Table {
 public:
  struct Answer {
    std::optional<Place> place;
    std::optional<Last> last;  // If the table was whole.
  };

  Answer find(uint64_t address) const {
    const uint32_t version = version_.load();
    Answer answer;
    for (const Row& row : std::span(rows_).first(std::min<size_t>(load(count_), rows_.size()))) {
      if (const Place place{load(row[0]), load(row[1]), load(row[2])}; place.contains(address)) answer.place = place;
    }
    if (load(is_whole_) != 0) answer.last = Last{load(last_[0]), load(last_[1])};
    return version % 2 == 0 && version_.load() == version ? answer : Answer{};
  }

  bool begin() {
    if (version_.fetch_or(1) % 2 != 0) return false;
    store(count_, 0);
    return true;
  }

  void add(const Place& place) {
    const size_t index = load(count_);
    store(count_, index + 1);
    if (index >= rows_.size()) return;
    store(rows_[index][0], place.start);
    store(rows_[index][1], place.end);
    store(rows_[index][2], place.link);
  }

  void end(Last last, bool is_whole) {
    store(last_[0], last.link);
    store(last_[1], last.dynamic);
    store(is_whole_, is_whole && load(count_) <= rows_.size() ? 1 : 0);
    version_.fetch_add(1);
  }

 private:
  using Word = std::atomic<uint64_t>;
  using Row = std::array<Word, 3>;

  static uint64_t load(const Word& word) { return word.load(std::memory_order_acquire); }
  static void store(Word& word, uint64_t value) { word.store(value, std::memory_order_release); }

  std::atomic<uint32_t> version_{0};
  Word count_{0}, is_whole_{0};
  std::array<Word, 2> last_{};
  std::array<Row, 1024> rows_{};
};
constinit Table table;

uint64_t number(const void* address) { return reinterpret_cast<uint64_t>(address); }

// False once it has been unloaded: its memory may still be there, but the entry before has let go of it.
bool read_link(uint64_t link, link_map& entry) {
  link_map before{};
  return read_value(link, entry) &&
         (entry.l_prev == nullptr || (read_value(number(entry.l_prev), before) && number(before.l_next) == link));
}

// Takes the start and the link from `place`, and gives it its end.
bool describe(Place& place, LoadedObject& object) {
  link_map entry{};
  Elf64_Ehdr header{};
  if ((place.link != 0 && !read_link(place.link, entry)) || !read_value(place.start, header) ||
      __builtin_memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return false;
  }
  uint64_t low = ~uint64_t{0}, high = 0, dynamic = 0, table_index = 0;
  std::array<Elf64_Phdr, 8> segments;
  for (size_t first = 0; first < header.e_phnum; first += segments.size()) {
    const std::span some = std::span(segments).first(std::min(segments.size(), header.e_phnum - first));
    const uint64_t address = place.start + header.e_phoff + first * sizeof(Elf64_Phdr);
    if (read_memory(address, some.data(), some.size_bytes()) != some.size_bytes()) return false;
    for (const Elf64_Phdr& segment : some) {
      if (segment.p_type == PT_DYNAMIC) dynamic = segment.p_vaddr;
      if (segment.p_type == PT_GNU_EH_FRAME) table_index = segment.p_vaddr;
      if (segment.p_type != PT_LOAD || (high != 0 && is_past_gap(place.start, high, segment.p_vaddr))) continue;
      low = std::min(low, segment.p_vaddr / page_size() * page_size());
      high = std::max(high, segment.p_vaddr + segment.p_memsz);
    }
  }
  const uint64_t bias = place.start - low;
  place.end = bias + high;
  object = {place.start, bias, place.link != 0 ? entry.l_name : "", table_index != 0 ? bias + table_index : 0};
  return high != 0 && (place.link == 0 || bias + dynamic == number(entry.l_ld));
}

bool is_still_last(Last last) {
  link_map entry{};
  return last.link == 0 ||
         (read_link(last.link, entry) && entry.l_next == nullptr && number(entry.l_ld) == last.dynamic);
}

bool is_settled(const r_debug* list) {
  return list == nullptr || __atomic_load_n(&list->r_state, __ATOMIC_ACQUIRE) == r_debug::RT_CONSISTENT;
}

// Fills the table on its way, unless another caller is doing so.
bool follow_list(uint64_t address, uint64_t vdso, LoadedObject& object) {
  constexpr size_t kMostLinks = 1 << 16;  // Freed entries can make a ring.
  const uint64_t program = getauxval(AT_PHDR) / page_size() * page_size();
  const r_debug* list = debugger_list();
  const bool writes = table.begin(), was_settled = is_settled(list);
  bool is_found = false;
  const auto visit = [&](Place place) {
    LoadedObject described;
    if (!describe(place, described)) return false;
    if (writes) table.add(place);
    if (place.contains(address)) object = described;
    is_found |= place.contains(address);
    return true;
  };
  visit({program});
  visit({vdso});
  Last last;
  uint64_t link = list != nullptr ? number(list->r_map) : 0;
  link_map entry{};
  bool saw_all = true;  // The list can be settled before and after, and have lost and regained a module between.
  for (size_t count = 0; link != 0 && count < kMostLinks && read_value(link, entry); ++count) {
    // A library is linked to begin at 0, so its header is at its bias.
    const bool is_library = entry.l_addr != 0 && entry.l_addr != program && entry.l_addr != vdso;
    if ((is_library && !visit({entry.l_addr, 0, link})) || number(entry.l_prev) != last.link) saw_all = false;
    last = {link, number(entry.l_ld)};
    link = number(entry.l_next);
  }
  if (writes) table.end(last, link == 0 && saw_all && was_settled && is_settled(list));
  return is_found;
}

}  // namespace

bool is_past_gap(uint64_t module, uint64_t last_end, uint64_t start) {
  const r_debug* list = debugger_list();
  return list != nullptr && module == list->r_ldbase && start >= round_up(last_end, page_size()) + page_size();
}

bool find_listed_object(uint64_t address, uint64_t vdso, LoadedObject& object) {
  auto [place, last] = table.find(address);
  if (place && describe(*place, object) && place->contains(address)) return true;
  if (!place && last && is_still_last(*last) && misses.fetch_add(1, std::memory_order_relaxed) % kMissesPerWalk != 0) {
    return false;
  }
  return follow_list(address, vdso, object);
}

}  // namespace strobo::platform
