// SIGNAL-SAFE.
#include "unwind/x86_instruction.h"

#include <string_view>

namespace strobo::unwind::x86 {
namespace {

// What follows each opcode, a row for each high digit:
//   .  nothing      m  ModRM               b  8-bit immediate       w  16-bit       z  16 or 32-bit, by operand size
//   d  32-bit       v  16, 32 or 64-bit    a  absolute address      e  24-bit
//   B  m and b      Z  m and z             t  m, and b for TEST     T  m, and z for TEST
//   p  (it is a prefix)    r  (REX prefix)    x  (escape to another map)    !  (invalid)
constexpr std::string_view kOneByteForms =
    "mmmmbz!!mmmmbz!x"
    "mmmmbz!!mmmmbz!!"
    "mmmmbzp!mmmmbzp!"
    "mmmmbzp!mmmmbzp!"
    "rrrrrrrrrrrrrrrr"
    "................"
    "!!xmppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZ!Bmmmmmmmmmmmm"
    "..........!....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..b!."
    "mmmm!!!.mmmmmmmm"
    "bbbbbbbbdd!b...."
    "p.pp..tT......mm";
constexpr std::string_view kTwoByteForms =
    "mmmm!.....!.!m.B"
    "mmmmmmmmmmmmmmmm"
    "mmmm!!!!mmmmmmmm"
    "......!.x!x!!!!!"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmmm...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

// Registers as instructions number them, and what else may stand for the base of a memory operand.
constexpr unsigned kRsp = 4, kRbp = 5, kRip = 16, kOtherBase = 17;

class Decoder {
 public:
  explicit Decoder(Bytes bytes) : bytes_(bytes) {}

  Instruction run() {
    char form = read_opcode();
    if (form == 'x') form = read_escaped_opcode();
    if (form == '!') return {};
    read_operands(form);
    if (size_ > bytes_.size()) return {};
    Instruction instruction{Effect::kNone, static_cast<uint8_t>(size_), immediate_};
    if (map_ == 0) instruction.effect = one_byte_effect(instruction.value);
    if (map_ == 1 && !vector_) instruction.effect = two_byte_effect();
    return instruction;
  }

 private:
  // Past the end it gives zeros, which end any run of prefixes.
  uint8_t next() { return size_++ < bytes_.size() ? bytes_[size_ - 1] : 0; }

  int32_t next_signed(unsigned size) {
    uint32_t value = next();
    if (size == 1) return static_cast<int8_t>(value);
    for (unsigned i = 1; i < size; ++i) value |= uint32_t{next()} << (8 * i);
    return static_cast<int32_t>(value);
  }

  bool wide() const { return (rex_ & 8) != 0; }

  char read_opcode() {
    while (true) {
      opcode_ = next();
      const char form = kOneByteForms[opcode_];
      if (form != 'p' && form != 'r') return form;
      rex_ = form == 'r' ? opcode_ : 0;
      short_operand_ |= opcode_ == 0x66;
      short_address_ |= opcode_ == 0x67;
    }
  }

  char read_escaped_opcode() {
    vector_ = opcode_ != 0x0f;
    map_ = 1;
    if (opcode_ == 0xc4) map_ = next() & 0x1fU;  // VEX with three bytes.
    if (opcode_ == 0x62) {                       // EVEX.
      map_ = next() & 0x07U;
      next();
    }
    if (vector_) next();
    opcode_ = next();
    if (!vector_ && kTwoByteForms[opcode_] == 'x') {
      map_ = opcode_ == 0x38 ? 2 : 3;
      opcode_ = next();
    }
    if (map_ == 0) return '!';
    if (map_ == 1) return kTwoByteForms[opcode_];
    return map_ == 3 ? 'B' : 'm';
  }

  void read_modrm() {
    const unsigned modrm = next(), mode = modrm >> 6, base_extension = (rex_ & 1U) << 3;
    extension_ = modrm >> 3 & 7;
    register_ = extension_ | (rex_ & 4U) << 1;
    unsigned base = modrm & 7;
    if (mode == 3) {
      other_register_ = base | base_extension;
      return;
    }
    const bool has_sib = base == 4;
    bool indexed = false;
    if (has_sib) {
      const unsigned sib = next();
      indexed = (sib >> 3 & 7) != 4 || (rex_ & 2) != 0;
      base = sib & 7;
    }
    if (mode == 0 && base == 5) {
      base_ = has_sib ? kOtherBase : kRip;
      displacement_ = next_signed(4);
      return;
    }
    base_ = indexed ? kOtherBase : base | base_extension;
    if (mode != 0) displacement_ = next_signed(mode == 1 ? 1 : 4);
  }

  void read_operands(char form) {
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T') read_modrm();
    if ((form == 't' || form == 'T') && extension_ > 1) return;
    const unsigned operand_size = short_operand_ && !wide() ? 2 : 4;
    switch (form) {
      case 'b':
      case 'B':
      case 't':
        immediate_ = next_signed(1);
        break;
      case 'z':
      case 'Z':
      case 'T':
        immediate_ = next_signed(operand_size);
        break;
      case 'd':
        immediate_ = next_signed(4);
        break;
      case 'w':
        size_ += 2;
        break;
      case 'e':
        size_ += 3;
        break;
      case 'v':
        size_ += wide() ? 8 : operand_size;
        break;
      case 'a':
        size_ += short_address_ ? 4 : 8;
        break;
      default:
        break;
    }
  }

  static Effect write_to(unsigned number) {
    if (number == kRsp) return Effect::kClobberSp;
    return number == kRbp ? Effect::kClobberFp : Effect::kNone;
  }

  // to = from + a constant.
  Effect assign(unsigned to, unsigned from) const {
    if (wide() && to == kRsp && from == kRsp) return Effect::kAddToSp;
    if (wide() && to == kRsp && from == kRbp) return Effect::kSpFromFp;
    if (wide() && to == kRbp && from == kRsp) return Effect::kFpFromSp;
    return write_to(to);
  }

  Effect move_effect(int32_t& value) const {
    value = displacement_;
    if (opcode_ == 0x8d) return assign(register_, base_);
    const bool loads = opcode_ == 0x8b;
    if (wide() && register_ == kRbp && base_ == kRsp) return loads ? Effect::kLoadFp : Effect::kStoreFp;
    return loads ? assign(register_, other_register_) : assign(other_register_, register_);
  }

  Effect immediate_arithmetic_effect(int32_t& value) const {
    constexpr unsigned kAdd = 0, kSubtract = 5, kCompare = 7;
    if (extension_ == kCompare) return Effect::kNone;
    if (other_register_ != kRsp || !wide() || value == INT32_MIN) return write_to(other_register_);
    if (extension_ == kSubtract) value = -value;
    return extension_ == kAdd || extension_ == kSubtract ? Effect::kAddToSp : Effect::kClobberSp;
  }

  Effect indirect_effect(int32_t& value) const {
    value = displacement_;
    if (extension_ == 2) return base_ == kRip ? Effect::kCallThroughSlot : Effect::kCallIndirect;
    if (extension_ == 4) return base_ == kRip ? Effect::kJumpThroughSlot : Effect::kJumpIndirect;
    if (extension_ == 6) return Effect::kPush;
    return extension_ < 2 ? write_to(other_register_) : Effect::kInvalid;
  }

  // The opcodes that hold a register's number or a condition, and the eight arithmetic operations.
  Effect grouped_effect() const {
    const unsigned named = (opcode_ & 7U) | (rex_ & 1U) << 3;
    switch (opcode_ & 0xf8) {
      case 0x50:
        return named == kRbp ? Effect::kPushFp : Effect::kPush;
      case 0x58:
        if (named == kRsp) return Effect::kClobberSp;
        return named == kRbp ? Effect::kPopFp : Effect::kPop;
      case 0x70:
      case 0x78:
        return Effect::kBranch;
      case 0x90:
      case 0xb8:
        return opcode_ == 0x90 && rex_ == 0 ? Effect::kPadding : write_to(named);
      default:
        if (opcode_ < 0x38 && (opcode_ & 7) == 1) return write_to(other_register_);
        return opcode_ < 0x38 && (opcode_ & 7) == 3 ? write_to(register_) : Effect::kNone;
    }
  }

  Effect one_byte_effect(int32_t& value) const {
    switch (opcode_) {
      case 0x68:
      case 0x6a:
      case 0x9c:
        return Effect::kPush;
      case 0x8f:
        return extension_ == 0 ? Effect::kPop : Effect::kInvalid;  // Or AMD's XOP prefix.
      case 0x9d:
        return Effect::kPop;
      case 0x81:
      case 0x83:
        return immediate_arithmetic_effect(value);
      case 0x87:
        return register_ == kRsp || write_to(other_register_) == Effect::kNone ? write_to(register_)
                                                                               : write_to(other_register_);
      case 0x89:
      case 0x8b:
      case 0x8d:
        return move_effect(value);
      case 0xc2:
      case 0xc3:
        return Effect::kReturn;
      case 0xc7:
        return extension_ == 7 ? Effect::kBranch : write_to(other_register_);  // XBEGIN or MOV.
      case 0xc8:
        return Effect::kClobberSp;
      case 0xc9:
        return Effect::kLeave;
      case 0xca:
      case 0xcb:
      case 0xcc:
      case 0xcf:
      case 0xf4:
        return Effect::kTrap;
      case 0xe0:
      case 0xe1:
      case 0xe2:
      case 0xe3:
        return Effect::kBranch;
      case 0xe8:
        return Effect::kCall;
      case 0xe9:
      case 0xeb:
        return Effect::kJump;
      case 0xff:
        return indirect_effect(value);
      default:
        return grouped_effect();
    }
  }

  Effect two_byte_effect() const {
    if (opcode_ >> 4 == 8) return Effect::kBranch;
    if (opcode_ >> 4 == 4) return write_to(register_);
    if (opcode_ == 0x05) return Effect::kSystemCall;
    if (opcode_ == 0x1f) return Effect::kPadding;
    if (opcode_ == 0xa0 || opcode_ == 0xa8) return Effect::kPush;
    if (opcode_ == 0xa1 || opcode_ == 0xa9) return Effect::kPop;
    return opcode_ == 0x0b || opcode_ == 0xb9 || opcode_ == 0xff ? Effect::kTrap : Effect::kNone;
  }

  Bytes bytes_;
  size_t size_ = 0;
  uint8_t rex_ = 0, opcode_ = 0;
  bool short_operand_ = false, short_address_ = false, vector_ = false;
  unsigned map_ = 0;
  unsigned extension_ = 0, register_ = 0;  // ModRM's middle field, without and with REX.
  unsigned other_register_ = kOtherBase, base_ = kOtherBase;
  int32_t displacement_ = 0, immediate_ = 0;
};

}  // namespace

Instruction decode(Bytes bytes) { return Decoder(bytes).run(); }

}  // namespace strobo::unwind::x86
