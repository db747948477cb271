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

struct TableFormat;

// The formats other than ELF's. A program holds the reader of one only if it names it.
extern constinit const TableFormat kPeTables;       // x86-64 only.
extern constinit const TableFormat kCompactTables;  // Mach-O's, with its escape to DWARF.

// One loaded executable or library.
struct ModuleTables {
  uint32_t id = 0;            // Never 0, and not reused by a later module.
  bool permanent = false;     // It cannot be unloaded, so `code` and `tables` may always be read in place.
  Range code;                 // Its executable segments.
  Range tables;               // Readable memory that holds all its unwind tables.
  uint64_t eh_frame_hdr = 0;  // ELF's index; 0 if it has none.

  // The rest is for the other formats.
  const TableFormat* format = nullptr;
  uint64_t base = 0;      // PE's image base, or Mach-O's header.
  Range index;            // .pdata, or __unwind_info. May be empty.
  uint64_t eh_frame = 0;  // Mach-O's __eh_frame; 0 if it has none.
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

  // For an address that neither of those knows, but for which generated code has registered a RUNTIME_FUNCTION with
  // Windows: sets `format`, `base`, and `index` to where those 12 bytes are. Rules from them are never cached.
  virtual void find_registered(uint64_t /*address*/, ModuleTables& /*tables*/) {}

  // Where macOS's _sigtramp starts.
  virtual uint64_t signal_trampoline() const { return 0; }

  // For code whose method is kCallback: makes the registers its caller's.
  virtual bool step_code(uint64_t /*address*/, Registers& /*registers*/) { return false; }

  // Whether all generated code in the process is known to keep frame pointers.
  virtual bool trusts_frame_pointers() const { return false; }

 protected:
  ~AddressSpace() = default;
};

}  // namespace strobo::unwind
