// What the unwinder needs to know about the process; it makes no system call itself. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>

#include "unwind/registers.h"

namespace strobo::unwind {

struct Range {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return address >= start && address < end; }
  bool contains(uint64_t address, uint64_t size) const { return contains(address) && size <= end - address; }
};

// One loaded executable or library.
struct ModuleTables {
  uint32_t id = 0;            // Never 0, and not reused by a later module.
  bool permanent = false;     // It cannot be unloaded, so `code` and `tables` may always be read in place.
  Range code;                 // Its executable segments.
  Range tables;               // The readable segment that holds .eh_frame_hdr and .eh_frame.
  uint64_t eh_frame_hdr = 0;  // 0 if it has none.
};

// Code that a runtime has reported.
struct ReportedCode {
  enum Method : uint8_t { kFramePointer, kFrameSize, kTables, kCallback };

  Range range;
  Method method = kFramePointer;
  uint32_t frame_size = 0;
  Range tables;  // A CIE and an FDE, which may be read in place during this walk.
};

class AddressSpace {
 public:
  // Copies memory that may not be mapped; returns how many leading bytes it could. Costs about a microsecond.
  virtual size_t read(uint64_t address, void* out, size_t size) = 0;

  // The same for the walked thread's stack. It also fails if what was read may be out of date.
  virtual size_t read_stack(uint64_t address, void* out, size_t size) = 0;

  // The module now loaded at `address`; false if there is none.
  virtual bool find_module(uint64_t address, ModuleTables& module) = 0;

  // Whether a module that is not permanent is still where it was. The first question in a walk about each module
  // costs a `read`; repeats are cheap.
  virtual bool still_loaded(uint32_t id) = 0;

  virtual bool find_code(uint64_t /*address*/, ReportedCode& /*code*/) { return false; }

  // For code whose method is kCallback: makes the registers its caller's.
  virtual bool step_code(uint64_t /*address*/, Registers& /*registers*/) { return false; }

  // Whether all generated code in the process is known to keep frame pointers.
  virtual bool trusts_frame_pointers() const { return false; }

 protected:
  ~AddressSpace() = default;
};

}  // namespace strobo::unwind
