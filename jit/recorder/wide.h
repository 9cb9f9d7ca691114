// Records arithmetic on integers past int64 in machine words, as hash functions and random generators need.
//
// A number from 0 to 2^64 - 1 is a `box_uint`. Anything wider is a deferred call, which nothing has to make if only its
// low word or a remainder is wanted: those are worked out from the operands of the call.
#pragma once

#include "jit/recorder/builder.h"

namespace viper::jit {

class WideInts {
 public:
  explicit WideInts(Builder& builder) : b_(builder) {}

  // Whether the value is an int that had better not be taken as an int64 in that operation.
  bool is_wide(Ref ref, BinaryOperator operation) const;
  // These give Ref::none for what they cannot do.
  Ref binary(BinaryOperator operation, Ref left, Ref right);
  Ref natural_word(Ref ref);  // of a number from 0 to 2^64 - 1

 private:
  bool is_deferred(Ref ref) const;
  BinaryOperator operator_of(Ref deferred) const;
  std::size_t size_of(Ref ref) const;
  bool fits_int64(Ref operand) const;
  Ref as_operand(Ref ref);
  Ref word_if_natural(Ref operand);
  Ref defer(BinaryOperator operation, Ref left, Ref right);
  Ref low_word(Ref operand);
  Ref high_word(Ref product);
  Ref residue(Ref operand, Ref modulus);
  Ref modulo(Ref left, Ref right);
  Ref shift_right(Ref left, Ref right);
  Ref call(const Helper& helper, std::initializer_list<Ref> arguments);

  Builder& b_;
};

}  // namespace viper::jit
