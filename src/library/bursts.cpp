#include "library/bursts.h"

#include <algorithm>
#include <cstdlib>

#include "library/process.h"

namespace strobo::library {
namespace {

// The start of a burst's allocation. Its arrays and texts follow.
struct SizedBurst {
  strobo_burst burst;
  size_t size;
};

size_t size_of(const strobo_burst& burst) { return reinterpret_cast<const SizedBurst&>(burst).size; }

// Under the library's lock.
struct Pending {
  uint32_t fork_count = 0;
  BurstList bursts;
  size_t size = 0;
};
constinit Pending pending;

// A forked child has none of its parent's.
Pending& own_pending() {
  if (pending.fork_count != fork_count()) pending = {.fork_count = fork_count()};
  return pending;
}

}  // namespace

void BurstList::add(strobo_burst& burst) {
  burst.next = nullptr;
  if (first_ == nullptr)
    first_ = &burst;
  else
    last_->next = &burst;
  last_ = &burst;
}

strobo_burst* BurstList::take_first() {
  return first_ != nullptr ? std::exchange(first_, const_cast<strobo_burst*>(first_->next)) : nullptr;
}

// The walk has just checked that its modules are loaded.
int32_t BurstBuilder::module_at(uint64_t address) {
  unwind::ModuleTables tables;
  if (!core_.modules.find_known(address, tables)) return -1;
  const Module* known = std::ranges::find(modules_, tables.id, &Module::id);
  if (known != modules_.end()) return static_cast<int32_t>(known - modules_.begin());
  platform::LoadedModule loaded;
  if (!platform::describe_module(address, scratch_, loaded) || !core_.modules.still_loaded(tables.id, core_.output))
    return -1;
  modules_.add({tables.id, loaded.start, texts_.size(), texts_.size() + 2 * loaded.build_id.size() + 1});
  for (const uint8_t byte : format::bytes_of(loaded.build_id)) {
    texts_.append(std::array{"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]});
  }
  texts_.add('\0');
  texts_.append(loaded.path);
  texts_.add('\0');
  return static_cast<int32_t>(modules_.size()) - 1;
}

// Where an equal sample is in the index, or else a free place.
uint32_t& BurstBuilder::place_of(const Sample& sample) {
  const auto frames_of = [&](const Sample& each) { return frames_.span().subspan(each.first_frame, each.frame_count); };
  const auto are_equal = [](strobo_frame a, strobo_frame b) { return a.address == b.address && a.module == b.module; };
  for (size_t place = sample.hash >> 32;; ++place) {
    uint32_t& entry = index_[place % index_.size()];
    if (entry == 0) return entry;
    const Sample& other = samples_[entry - 1];
    if (other.hash == sample.hash && other.is_whole == sample.is_whole &&
        std::ranges::equal(frames_of(other), frames_of(sample), are_equal)) {
      return entry;
    }
  }
}

bool BurstBuilder::grow_index() {
  index_.clear();
  if (index_.grow(4 * samples_.size() + 64) == nullptr) return false;
  std::ranges::fill(index_, 0);
  for (uint32_t number = 0; number < samples_.size(); ++number) place_of(samples_[number]) = number + 1;
  return true;
}

bool BurstBuilder::add(const recorder::Probe::Stack& stack) {
  constexpr size_t kMostFrames = (size_t{256} << 20) / sizeof(strobo_frame);
  Sample sample{.first_frame = frames_.size(), .count = 1, .is_whole = stack.reaches_root};
  for (size_t depth = stack.frames.size(); depth-- > 0;) {
    const uint64_t address = stack.frames[depth];
    sample.is_whole &= address != unwind::kOmittedFrames;
    if (address != unwind::kOmittedFrames) frames_.add({address, module_at(address)});
    sample.hash = (sample.hash ^ address) * 0x9e3779b97f4a7c15;
  }
  sample.frame_count = frames_.size() - sample.first_frame;
  if (frames_.failed() || modules_.failed() || texts_.failed() || frames_.size() > kMostFrames) return false;
  if (!keeps_order_) {
    if (2 * samples_.size() >= index_.size() && !grow_index()) return false;
    uint32_t& entry = place_of(sample);
    if (entry != 0) {
      ++samples_[entry - 1].count;
      frames_.shrink_to(sample.first_frame);
      return true;
    }
    entry = samples_.size() + 1;
  }
  samples_.add(sample);
  return !samples_.failed();
}

strobo_burst* BurstBuilder::finish(uint64_t thread_id, int64_t duration_ns, int64_t period_ns) {
  const size_t size = sizeof(SizedBurst) + modules_.size() * sizeof(strobo_module) +
                      samples_.size() * sizeof(strobo_sample) + frames_.span().size_bytes() + texts_.size();
  auto* sized = static_cast<SizedBurst*>(std::malloc(size));
  if (sized != nullptr) {
    auto* modules = reinterpret_cast<strobo_module*>(sized + 1);
    auto* samples = reinterpret_cast<strobo_sample*>(modules + modules_.size());
    auto* frames = reinterpret_cast<strobo_frame*>(samples + samples_.size());
    auto* texts = reinterpret_cast<char*>(std::ranges::copy(frames_, frames).out);
    std::ranges::copy(texts_, texts);
    std::ranges::transform(modules_, modules, [&](const Module& module) {
      return strobo_module{module.base, texts + module.build_id, texts + module.path};
    });
    std::ranges::transform(samples_, samples, [&](const Sample& sample) {
      return strobo_sample{frames + sample.first_frame, sample.frame_count, sample.count, sample.is_whole ? 1 : 0};
    });
    *sized = {{nullptr, thread_id, modules, modules_.size(), samples, samples_.size(), duration_ns, period_ns}, size};
  }
  frames_.clear();
  samples_.clear();
  index_.clear();
  modules_.clear();
  texts_.clear();
  return sized != nullptr ? &sized->burst : nullptr;
}

void add_pending_bursts(BurstList bursts) {
  constexpr size_t kMostPending = size_t{64} << 20;
  const LibraryLock lock;
  Pending& store = own_pending();
  while (strobo_burst* burst = bursts.take_first()) {
    while (store.size != 0 && store.size + size_of(*burst) > kMostPending) {
      strobo_burst* oldest = store.bursts.take_first();
      store.size -= size_of(*oldest);
      std::free(oldest);
    }
    store.bursts.add(*burst);
    store.size += size_of(*burst);
  }
}

const strobo_burst* take_pending_bursts() {
  const LibraryLock lock;
  own_pending().size = 0;
  return own_pending().bursts.release();
}

void free_bursts(const strobo_burst* bursts) {
  while (bursts != nullptr) std::free(const_cast<strobo_burst*>(std::exchange(bursts, bursts->next)));
}

}  // namespace strobo::library
