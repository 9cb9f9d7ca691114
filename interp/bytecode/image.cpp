// Writes and reads images. Both directions follow one list of fields, so they cannot disagree.
#include "interp/bytecode/image.h"

#include <concepts>
#include <cstring>
#include <type_traits>

namespace viper {
namespace {

using Length = std::uint32_t;

// Without padding, which would make two builds of the same source differ.
template <class T>
concept Flat = std::has_unique_object_representations_v<T>;

template <class T, class Record>
concept MaybeConst = std::same_as<const T, const Record>;

void visit_fields(MaybeConst<Constant> auto& constant, auto& visit) {
  visit(constant.type, constant.bits, constant.text, constant.items);
}

void visit_fields(MaybeConst<Handler> auto& handler, auto& visit) {
  visit(handler.start, handler.end, handler.target, handler.exception);
}

void visit_fields(MaybeConst<InlinedScope> auto& scope, auto& visit) {
  visit(scope.start, scope.end, scope.line, scope.name, scope.underline);
}

void visit_fields(MaybeConst<Prototype> auto& prototype, auto& visit) {
  // Unlike a list of members, a structured binding stops compiling when a field is added.
  auto& [name, qualified_name, documentation, first_line, kind, signature, expected_attributes, register_count,
         loop_count, keeps_variables_from, instructions, lines, underlines, handlers, inlined_scopes, constants,
         variable_names, free_names, global_names, attribute_sites, call_sites, functions] = prototype;
  visit(name, qualified_name, documentation, first_line, kind, signature, expected_attributes, register_count,
        loop_count, keeps_variables_from, instructions, lines, underlines, handlers, inlined_scopes, constants,
        variable_names, free_names, global_names, attribute_sites, call_sites, functions);
}

class Writer {
 public:
  void operator()(const auto&... fields) { (write(fields), ...); }

  std::string image;

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (Flat<T>) {
      image.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      write(static_cast<Length>(value.size()));
      for (const auto& item : value) write(item);
    } else {
      visit_fields(value, *this);
    }
  }

  void write(const std::shared_ptr<const Prototype>& function) { write(*function); }
};

class Reader {
 public:
  explicit Reader(const char* image) : next_(image) {}

  void operator()(auto&... fields) { (read(fields), ...); }

 private:
  const char* take(std::size_t size) {
    next_ += size;
    return next_ - size;
  }

  Length read_length() {
    Length length = 0;
    read(length);
    return length;
  }

  template <class T>
  void read(T& value) {
    if constexpr (Flat<T>) {
      std::memcpy(&value, take(sizeof value), sizeof value);
    } else {
      visit_fields(value, *this);
    }
  }

  template <class T>
  void read(std::vector<T>& items) {
    const Length length = read_length();
    if (length == 0) return;
    items.resize(length);
    if constexpr (Flat<T>) {
      std::memcpy(items.data(), take(length * sizeof(T)), length * sizeof(T));
    } else {
      for (T& item : items) read(item);
    }
  }

  void read(std::string& text) {
    if (const Length length = read_length()) text = std::string(take(length), length);
  }

  void read(std::shared_ptr<const Prototype>& function) {
    auto prototype = std::make_shared<Prototype>();
    read(*prototype);
    function = std::move(prototype);
  }

  const char* next_;
};

}  // namespace

std::string write_image(const Prototype& prototype) {
  Writer writer;
  writer(prototype);
  return std::move(writer.image);
}

std::shared_ptr<const Prototype> read_image(const char* image) {
  std::shared_ptr<const Prototype> prototype;
  Reader reader(image);
  reader(prototype);
  return prototype;
}

}  // namespace viper
