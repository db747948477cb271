// SIGNAL-SAFE.
#include "unwind/dwarf_expression.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "unwind/dwarf_cursor.h"

namespace strobo::unwind {
namespace {

constexpr int kMaxOperations = 256;

// DW_OP_*.
enum Opcode : uint8_t {
  kAddress = 0x03,
  kDereference = 0x06,
  kConstU8 = 0x08,
  kConstS8,
  kConstU16,
  kConstS16,
  kConstU32,
  kConstS32,
  kConstU64,
  kConstS64,
  kConstUleb,
  kConstSleb,
  kDuplicate,
  kDrop,
  kOver,
  kPick,
  kSwap,
  kRotate,
  kAbsolute = 0x19,
  kAnd,
  kDivide,
  kMinus,
  kModulo,
  kMultiply,
  kNegate,
  kNot,
  kOr,
  kPlus,
  kPlusConstant,
  kShiftLeft,
  kShiftRight,
  kShiftRightSigned,
  kXor,
  kBranch,
  kEqual,
  kGreaterOrEqual,
  kGreater,
  kLessOrEqual,
  kLess,
  kNotEqual,
  kSkip,
  kLiteral0,
  kLiteral31 = 0x4f,
  kRegisterPlus0 = 0x70,
  kRegisterPlus31 = 0x8f,
  kRegisterPlus = 0x92,
  kDereferenceSized = 0x94,
  kNop = 0x96,
};

class Evaluator {
 public:
  Evaluator(ModuleReader& tables, Range expression, const Registers& registers, StackReader& stack)
      : expression_(expression), cursor_(tables, expression), registers_(registers), stack_(stack) {}

  void push(uint64_t value) {
    if (count_ == operands_.size()) return cursor_.fail();
    operands_[count_++] = value;
  }

  StepResult run(uint64_t& result) {
    for (int budget = kMaxOperations; !cursor_.at_end(); --budget) {
      if (budget == 0) return WalkEnd::kUnreadable;
      execute(cursor_.byte());
    }
    result = pop();
    return cursor_.failed() ? failure_ : StepResult{};
  }

 private:
  uint64_t peek(size_t depth) {
    if (depth < count_) return operands_[count_ - 1 - depth];
    cursor_.fail();
    return 0;
  }

  uint64_t pop() {
    const uint64_t top = peek(0);
    if (count_ > 0) --count_;
    return top;
  }

  // Moves the top operand down, beneath `depth` others.
  void bury(size_t depth) {
    if (depth >= count_) return cursor_.fail();
    for (size_t i = 1; i <= depth; ++i) std::swap(operands_[count_ - i], operands_[count_ - i - 1]);
  }

  void push_register_plus_offset(uint64_t number) {
    if (number < Registers::kCount && registers_.has(static_cast<unsigned>(number))) {
      return push(registers_.values[number] + cursor_.sleb());
    }
    failure_ = WalkEnd::kUnknownRegister;
    cursor_.fail();
  }

  void dereference(unsigned size) {
    uint64_t value = 0;
    if (size == 0 || size > 8 || !stack_.read(pop(), value)) return cursor_.fail();
    push(value & ~uint64_t{0} >> (64 - 8 * size));
  }

  void jump(bool taken) {
    const uint64_t distance = cursor_.number(encoding::kS16);
    if (!taken) return;
    const uint64_t target = cursor_.position() + distance;
    if (target < expression_.start || target > expression_.end) return cursor_.fail();
    cursor_.move_to(target);
  }

  void execute(uint8_t opcode) {
    if (opcode >= kLiteral0 && opcode <= kLiteral31) return push(opcode - kLiteral0);
    if (opcode >= kRegisterPlus0 && opcode <= kRegisterPlus31) {
      return push_register_plus_offset(opcode - kRegisterPlus0);
    }
    switch (opcode) {
      case kRegisterPlus:
        return push_register_plus_offset(cursor_.uleb());
      case kAddress:
      case kConstU64:
      case kConstS64:
        return push(cursor_.fixed<uint64_t>());
      case kConstU8:
        return push(cursor_.byte());
      case kConstS8:
        return push(static_cast<uint64_t>(cursor_.fixed<int8_t>()));
      case kConstU16:
        return push(cursor_.number(encoding::kU16));
      case kConstS16:
        return push(cursor_.number(encoding::kS16));
      case kConstU32:
        return push(cursor_.number(encoding::kU32));
      case kConstS32:
        return push(cursor_.number(encoding::kS32));
      case kConstUleb:
        return push(cursor_.uleb());
      case kConstSleb:
        return push(cursor_.sleb());
      case kDereference:
        return dereference(8);
      case kDereferenceSized:
        return dereference(cursor_.byte());
      case kDuplicate:
        return push(peek(0));
      case kOver:
        return push(peek(1));
      case kPick:
        return push(peek(cursor_.byte()));
      case kDrop:
        pop();
        return;
      case kSwap:
        return bury(1);
      case kRotate:
        return bury(2);
      case kAbsolute: {
        const uint64_t value = pop();
        return push(static_cast<int64_t>(value) < 0 ? 0 - value : value);
      }
      case kNegate:
        return push(0 - pop());
      case kNot:
        return push(~pop());
      case kPlusConstant:
        return push(pop() + cursor_.uleb());
      case kBranch:
        return jump(pop() != 0);
      case kSkip:
        return jump(true);
      case kNop:
        return;
      default:
        const uint64_t right = pop();
        return push(combine(opcode, pop(), right));
    }
  }

  uint64_t combine(uint8_t opcode, uint64_t left, uint64_t right) {
    const auto signed_left = static_cast<int64_t>(left), signed_right = static_cast<int64_t>(right);
    switch (opcode) {
      case kAnd:
        return left & right;
      case kOr:
        return left | right;
      case kXor:
        return left ^ right;
      case kPlus:
        return left + right;
      case kMinus:
        return left - right;
      case kMultiply:
        return left * right;
      case kDivide:
        if (right == 0) break;
        // Dividing the least number by -1 would trap.
        return signed_right == -1 ? 0 - left : static_cast<uint64_t>(signed_left / signed_right);
      case kModulo:
        if (right == 0) break;
        return left % right;
      case kShiftLeft:
        return right < 64 ? left << right : 0;
      case kShiftRight:
        return right < 64 ? left >> right : 0;
      case kShiftRightSigned:
        return static_cast<uint64_t>(signed_left >> std::min<uint64_t>(right, 63));
      case kEqual:
        return static_cast<uint64_t>(left == right);
      case kNotEqual:
        return static_cast<uint64_t>(left != right);
      case kGreaterOrEqual:
        return static_cast<uint64_t>(signed_left >= signed_right);
      case kGreater:
        return static_cast<uint64_t>(signed_left > signed_right);
      case kLessOrEqual:
        return static_cast<uint64_t>(signed_left <= signed_right);
      case kLess:
        return static_cast<uint64_t>(signed_left < signed_right);
      default:
        break;
    }
    cursor_.fail();
    return 0;
  }

  Range expression_;
  DwarfCursor cursor_;
  const Registers& registers_;
  StackReader& stack_;
  WalkEnd failure_ = WalkEnd::kUnreadable;  // Why, should the cursor fail.
  size_t count_ = 0;
  std::array<uint64_t, 16> operands_{};
};

}  // namespace

StepResult evaluate(ModuleReader& tables, Range expression, const Registers& registers, StackReader& stack,
                    const uint64_t* initial, uint64_t& result) {
  Evaluator evaluator(tables, expression, registers, stack);
  if (initial != nullptr) evaluator.push(*initial);
  return evaluator.run(result);
}

}  // namespace strobo::unwind
