// Records the everyday builtins as operations of their own. Each covers the usual case only, and leaves the rest, with
// all errors, to the builtin itself.
#pragma once

#include <algorithm>

#include "interp/bytecode/primitives.h"
#include "jit/recorder/recorder.h"

namespace viper::jit {

// Each function gives true if it has completed the instruction, or started an inlined call that will.
class Intrinsics {
 public:
  Intrinsics(Recorder& recorder, std::span<const Ref> values) : r_(recorder), values_(values) {}

  // The number of arguments and the type of `self` have been checked, except for a builtin that is written in Viper.
  bool call(NativeFunction* function);
  bool call_slot_wrapper(Ref wrapper);
  bool convert(Class* type);
  bool convert_keywords(Class* type, const Tuple* keywords);
  bool primitive(PrimitiveId primitive);

 private:
  struct Row {
    std::string_view owner;  // a module or a type
    std::string_view name;
    bool (Intrinsics::*record)();
  };

  // numbers.cpp
  static std::span<const Row> number_rows();
  bool absolute();
  template <bool is_maximum>
  bool extreme();
  bool divmod();
  bool round();
  bool square_root();
  bool fabs();
  bool floor();
  bool ceil();
  template <const Helper& function>
  bool mathematics();
  bool truncate(Ref number);

  // text.cpp
  static std::span<const Row> text_rows();
  bool ord();
  bool chr();
  bool join();
  bool by_character();

  // containers.cpp
  static std::span<const Row> container_rows();
  bool length();
  bool hash();
  bool append();
  bool pop();
  bool get();
  bool setdefault();
  bool pop_key();
  bool delete_key();
  template <Layout layout>
  bool view();
  bool add();
  template <bool must_be_present>
  bool discard();
  bool tuple_subclass();
  bool is_fresh_tuple(std::size_t index) const;
  std::vector<Ref> items_of(std::size_t tuple);

  // iterators.cpp
  static std::span<const Row> iterator_rows();
  bool iter();
  bool next();
  bool send();
  bool range();
  bool reversed();
  bool enumerate();
  bool take_count();
  bool zip();

  // objects.cpp
  static std::span<const Row> object_rows();
  Str* attribute_name();
  bool isinstance();
  bool callable();
  bool getattr();
  bool hasattr();
  template <bool is_plain>
  bool setattr();
  bool new_object();
  bool initialize_object();
  bool initialize_exception();

  // patterns.cpp
  bool match_length(Layout wanted, Layout also_wanted);
  bool match_keys();
  bool match_attributes();

  Value value(std::size_t index) const { return r_.value(values_[index]); }
  template <class Test>
  bool all(Test test) const {
    return std::ranges::all_of(values_, [&](Ref ref) { return test(r_.value(ref)); });
  }
  bool give(Ref outcome) {
    if (outcome != Ref::none) r_.complete(outcome);
    return outcome != Ref::none;
  }
  bool give(Opcode box, Ref contents) { return contents != Ref::none && give(r_.apply(box, contents)); }

  Recorder& r_;
  std::span<const Ref> values_;
  NativeFunction* function_ = nullptr;
};

}  // namespace viper::jit
