// Part of <vjit/vjit.hpp>: defines the members that it declares.
#pragma once

#include "vjit/detail/functions.hpp"

namespace vjit {
namespace detail {

template <class T>
inline constexpr bool is_keyword = false;
template <class T>
inline constexpr bool is_keyword<Keyword<T>> = true;

template <class T>
const char* name_of(const T& argument) {
  if constexpr (is_keyword<T>) return argument.name;
  return nullptr;
}

template <class T>
Temporary argument_to_script(vjit_vm* vm, T&& argument) {
  if constexpr (is_keyword<Plain<T>>) {
    return argument_to_script(vm, static_cast<decltype(argument.value)>(argument.value));
  } else {
    return to_script(vm, std::forward<T>(argument), {Passing::lent_for_call, {}});
  }
}

// Lets a call release its arguments even if it has destroyed both the Vm and the Value called.
struct Hold {
  explicit Hold(vjit_vm* held) : vm(held) {
    if (vm != nullptr) vjit_hold(vm);
  }
  Hold(const Hold&) = delete;
  ~Hold() {
    if (vm != nullptr) vjit_let_go(vm);
  }
  vjit_vm* vm;
};

template <class Result, class... Converted>
Result call(vjit_vm* vm, vjit_value callable, const char* const* keywords, const Converted&... converted) {
  const vjit_value arguments[]{converted.raw..., {}};
  constexpr std::size_t count = sizeof...(Converted);
  return from_result<Result>(vm, keywords == nullptr
                                     ? result_of(vjit_call, vm, callable, arguments, count)
                                     : result_of(vjit_call_keywords, vm, callable, arguments, keywords, count));
}

inline Temporary execute(vjit_vm* vm, std::string_view text, const char* filename, vjit_source_mode mode,
                         vjit_value scope = {}) {
  const vjit_source source{text.data(), text.size(), filename, mode, scope};
  return result_of(vjit_execute, vm, &source);
}

}  // namespace detail

// Value.

inline Value::Value(const Value& other) : Value(other.vm_, other.raw_) {
  // The copy of a stale handle is stale too.
  vjit_value copy{};
  if (raw_.kind == VJIT_KIND_HANDLE)
    raw_ = vjit_retain(vm_, raw_, &copy) == VJIT_OK ? copy : vjit_value{raw_.kind, 0, {}};
}

inline Value& Value::operator=(Value other) noexcept {
  std::swap(vm_, other.vm_);
  std::swap(raw_, other.raw_);
  return *this;
}

inline Value::~Value() {
  if (vm_ == nullptr) return;
  if (raw_.kind == VJIT_KIND_HANDLE) vjit_release(vm_, raw_);
  vjit_let_go(vm_);
}

template <class T>
T Value::as() const {
  static_assert(!std::is_reference_v<T> || detail::Bound<detail::Plain<T>>, "only a bound object has a reference");
  if (!is_valid()) detail::retain(vm_, raw_);  // for its error
  return detail::from_script<T>(vm_, raw_);
}

template <class T>
bool Value::is() const {
  try {
    static_cast<void>(as<T>());
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::error) throw;
    return false;
  }
}

inline bool Value::truth() const {
  bool result = false;
  detail::check(vm_, vjit_truth(vm_, raw_, &result));
  return result;
}
inline std::string Value::str() const {
  return detail::from_result<std::string>(vm_, detail::result_of(vjit_str, vm_, raw_));
}
inline std::string Value::repr() const {
  return detail::from_result<std::string>(vm_, detail::result_of(vjit_repr, vm_, raw_));
}
inline std::string Value::type_name() const {
  return detail::from_result<std::string>(vm_, detail::result_of(vjit_type_name, vm_, raw_));
}

template <class Result, class... Arguments>
Result Value::call(Arguments&&... arguments) const {
  const char* const keywords[]{detail::name_of(arguments)..., nullptr};
  constexpr bool has_keywords = (... || detail::is_keyword<detail::Plain<Arguments>>);
  const detail::Hold hold((... && detail::Number<detail::Plain<Arguments>>) ? nullptr : vm_);
  return detail::call<Result>(vm_, raw_, has_keywords ? keywords : nullptr,
                              detail::argument_to_script(vm_, std::forward<Arguments>(arguments))...);
}

template <class T>
T Value::attr(const std::string& name) const {
  return detail::from_result<T>(vm_, detail::result_of(vjit_get_attribute, vm_, raw_, name.c_str()));
}
template <class T>
void Value::set_attr(const std::string& name, T&& value) const {
  detail::check(vm_, vjit_set_attribute(vm_, raw_, name.c_str(), detail::to_script(vm_, std::forward<T>(value)).raw));
}
inline bool Value::has_attr(const std::string& name) const {
  bool result = false;
  detail::check(vm_, vjit_has_attribute(vm_, raw_, name.c_str(), &result));
  return result;
}

template <class Key>
Value Value::operator[](Key&& key) const {
  return adopt(vm_, detail::result_of(vjit_get_item, vm_, raw_, detail::to_script(vm_, key).raw).take());
}
template <class Key, class T>
void Value::set_item(Key&& key, T&& value) const {
  detail::check(vm_, vjit_set_item(vm_, raw_, detail::to_script(vm_, key).raw,
                                   detail::to_script(vm_, std::forward<T>(value)).raw));
}
inline std::size_t Value::size() const {
  std::size_t result = 0;
  detail::check(vm_, vjit_length(vm_, raw_, &result));
  return result;
}
inline Iterator Value::begin() const { return Iterator(adopt(vm_, detail::result_of(vjit_iterate, vm_, raw_).take())); }

template <class T>
Step Value::resume(T&& sent) const {
  vjit_vm* vm = vm_;
  vjit_value result{};
  bool done = false;
  detail::check(vm, vjit_resume(vm, raw_, detail::argument_to_script(vm, std::forward<T>(sent)).raw, &result, &done));
  return {adopt(vm, result), done};
}
inline Step Value::resume() const { return resume(nullptr); }
template <class T>
Step Value::send(T&& sent) const {
  return resume(std::forward<T>(sent));
}
template <class T>
std::optional<T> Value::next() const {
  const Step step = resume();
  if (step.done) return std::nullopt;
  return detail::from_item<T>(step.value.vm_, step.value.raw_);
}

inline void Value::revoke() const { detail::check(vm_, vjit_revoke(vm_, raw_)); }

// Class.

template <class T>
template <class... Parameters>
Class<T>& Class<T>::constructor(Names names) {
  return constructor(
      [vm = raw_vm()](Parameters... arguments) {
        T* object = nullptr;
        if constexpr (std::is_constructible_v<T, Parameters...>) {
          object = new T(std::forward<Parameters>(arguments)...);
        } else {
          object = new T{std::forward<Parameters>(arguments)...};  // Not every compiler lets an aggregate take ().
        }
        return adopt(vm, detail::hand_over(vm, object, object).take());
      },
      names);
}

template <class T>
template <class Factory>
  requires(!std::is_convertible_v<Factory, const char*>)
Class<T>& Class<T>::constructor(Factory factory, Names names) {
  const detail::Description<Factory> description("__init__", std::move(factory), names, VJIT_CONSTRUCTOR);
  detail::check(raw_vm(), vjit_add_method(raw_vm(), &detail::class_key<T>, &description.spec));
  return *this;
}

template <class T>
template <class Function>
Class<T>& Class<T>::def(const std::string& name, Function function, Names names, Effects effects) {
  auto method = detail::with_self<T>(std::move(function));
  const detail::Description<decltype(method)> description(name.c_str(), std::move(method), names, effects, true);
  detail::check(raw_vm(), vjit_add_method(raw_vm(), &detail::class_key<T>, &description.spec));
  return *this;
}

template <class T>
template <class Function>
Class<T>& Class<T>::def_static(const std::string& name, Function function, Names names, Effects effects) {
  const detail::Description<Function> description(name.c_str(), std::move(function), names,
                                                  unsigned{effects} | unsigned{VJIT_STATIC});
  detail::check(raw_vm(), vjit_add_method(raw_vm(), &detail::class_key<T>, &description.spec));
  return *this;
}

template <class T>
template <class Member, class Owner>
Class<T>& Class<T>::field(const std::string& name, Member Owner::* member) {
  using Item = std::remove_cv_t<Member>;
  static_assert(!std::is_function_v<Member>, "a member function is bound with def() or property()");
  static_assert(!detail::View<Item> || std::is_const_v<Member>,
                "a view that scripts assign would dangle: use readonly()");
  constexpr bool is_in_place = (detail::Number<Item> || detail::Bound<Item>) && detail::FixedBaseOf<Owner, T>;
  // A script could free what it had assigned to a pointer.
  constexpr bool is_assignable = std::is_copy_assignable_v<Member> && !std::is_pointer_v<Member>;
  const auto assign = [=]([[maybe_unused]] T& self, [[maybe_unused]] const Item& value) {
    if constexpr (is_assignable) self.*member = value;
  };
  if constexpr (is_in_place) {
    vjit_field spec{name.c_str(), detail::memory_type<Member>(),
                    detail::offset_in<T>([member](T* object) { return &(object->*member); }), nullptr, nullptr};
    std::optional<detail::Description<std::remove_const_t<decltype(assign)>>> setter;
    if (is_assignable && detail::Bound<Item>) spec.setter = &setter.emplace(name.c_str(), assign, Names{}, 0U).spec;
    detail::check(raw_vm(), vjit_add_field(raw_vm(), &detail::class_key<T>, &spec));
    return *this;
  } else {
    const auto read = [member](const T& self) -> const Item& { return self.*member; };
    if constexpr (is_assignable) {
      return property(name, read, assign);
    } else {
      return property(name, read);
    }
  }
}

template <class T>
template <class Getter, class Setter>
Class<T>& Class<T>::property(const std::string& name, Getter getter, [[maybe_unused]] Setter setter) {
  auto read = detail::with_self<T>(std::move(getter));
  const detail::Description<decltype(read)> reader(name.c_str(), std::move(read), {}, 0);
  vjit_field spec{name.c_str(), {}, 0, &reader.spec, nullptr};
  if constexpr (std::is_null_pointer_v<Setter>) {
    detail::check(raw_vm(), vjit_add_field(raw_vm(), &detail::class_key<T>, &spec));
  } else {
    auto write = detail::with_self<T>(std::move(setter));
    const detail::Description<decltype(write)> writer(name.c_str(), std::move(write), {}, 0);
    spec.setter = &writer.spec;
    detail::check(raw_vm(), vjit_add_field(raw_vm(), &detail::class_key<T>, &spec));
  }
  return *this;
}

// Module.

template <class Function>
Module& Module::def(const std::string& name, Function function, Names names, Effects effects) {
  const detail::Description<Function> description(name.c_str(), std::move(function), names, effects);
  detail::check(raw_vm(), vjit_define(raw_vm(), raw(), &description.spec));
  return *this;
}

template <class T, class Base>
Class<T> Module::class_(const std::string& name) {
  static_assert(detail::Bound<T>, "this type is converted by value: bind a struct that holds it");
  vjit_class spec{&detail::class_key<T>, name.c_str(), sizeof(T), nullptr, 0};
  if constexpr (!std::is_void_v<Base>) {
    static_assert(detail::FixedBaseOf<Base, T>, "the base class must be public, and not virtual");
    spec.base_key = &detail::class_key<Base>;
    spec.base_offset = detail::offset_in<T>([](T* object) -> Base* { return object; });
  }
  return Class<T>(adopt(raw_vm(), detail::result_of(vjit_define_class, raw_vm(), raw(), &spec).take()));
}

inline Module& Module::run(std::string_view source, const std::string& filename) {
  detail::execute(raw_vm(), source, filename.c_str(), VJIT_STATEMENTS, raw());
  return *this;
}

// Vm.

inline Vm::Vm(const Options& options) {
  const unsigned grants = (options.allow_files ? unsigned{VJIT_GRANT_FILES} : 0) |
                          (options.allow_environment ? unsigned{VJIT_GRANT_ENVIRONMENT} : 0) |
                          (options.allow_disk_imports ? unsigned{VJIT_GRANT_DISK_IMPORTS} : 0) |
                          (options.allow_console ? unsigned{VJIT_GRANT_CONSOLE} : 0) |
                          (options.allow_process ? unsigned{VJIT_GRANT_PROCESS} : 0);
  const vjit_options raw{sizeof raw,
                         options.time_limit.count(),
                         options.memory_limit,
                         grants,
                         static_cast<vjit_jit_mode>(options.jit),
                         options.tuning.c_str(),
                         options.fiber_stack_size};
  if (vjit_create(&raw, &vm_) == VJIT_OK) return;
  char problem[256];
  if (!vjit_check_options(&raw, problem, sizeof problem)) throw Error("ValueError", problem, Status::misuse);
  throw Error("MemoryError", "there is no room for a VM", Status::out_of_memory);
}

inline void Vm::run(std::string_view source, const std::string& filename) {
  detail::execute(vm_, source, filename.c_str(), VJIT_STATEMENTS);
}
inline void Vm::run_file(const std::string& path) { detail::check(vm_, vjit_run_file(vm_, path.c_str())); }
template <class T>
T Vm::eval(std::string_view expression) {
  return detail::from_result<T>(vm_, detail::execute(vm_, expression, nullptr, VJIT_EXPRESSION));
}

template <class T>
T Vm::global(const std::string& name) {
  return detail::from_result<T>(vm_, detail::result_of(vjit_get_global, vm_, name.c_str()));
}
template <class T>
void Vm::set_global(const std::string& name, T&& value) {
  detail::check(vm_, vjit_set_global(vm_, name.c_str(), detail::to_script(vm_, std::forward<T>(value)).raw));
}

inline Module Vm::module(const std::string& name) {
  return Module(Value::adopt(vm_, detail::result_of(vjit_module, vm_, name.c_str()).take()));
}
inline Value Vm::import(const std::string& name) {
  return Value::adopt(vm_, detail::result_of(vjit_import, vm_, name.c_str()).take());
}
inline void Vm::add_import_folder(const std::string& folder) {
  detail::check(vm_, vjit_add_import_folder(vm_, folder.c_str()));
}

template <class Loader>
void Vm::set_module_loader(Loader loader) {
  auto load = [loader = std::move(loader)](const std::string& name) mutable { return loader(name); };
  using Load = decltype(load);
  detail::check(vm_,
                vjit_set_loader(vm_, detail::Thunk<Load>::callback, new Load(std::move(load)), detail::destroy<Load>));
}

template <class Sink>
void Vm::set_output(Sink sink) {
  const auto write = [](void* context, vjit_stream stream, const char* bytes, std::size_t size) noexcept {
    using Piece = std::conditional_t<std::is_invocable_v<Sink&, std::string_view> ||
                                         std::is_invocable_v<Sink&, Stream, std::string_view>,
                                     std::string_view, std::string>;
    try {
      if constexpr (std::is_invocable_v<Sink&, Stream, Piece>) {
        (*static_cast<Sink*>(context))(static_cast<Stream>(stream), Piece(bytes, size));
      } else {
        static_cast<void>(stream);
        (*static_cast<Sink*>(context))(Piece(bytes, size));
      }
      return 0;
    } catch (...) {
      return EIO;
    }
  };
  detail::check(vm_, vjit_set_output(vm_, write, new Sink(std::move(sink)), detail::destroy<Sink>));
}

template <class T>
Value Vm::value(T&& value) {
  return Value::adopt(vm_, detail::retain(vm_, detail::to_script(vm_, std::forward<T>(value)).raw).take());
}

template <class T>
Value Vm::borrow(T&& object) {
  using P = detail::Plain<T>;
  static_assert(std::is_lvalue_reference_v<T> || std::is_pointer_v<P> || detail::Span<P>,
                "a temporary cannot be borrowed");
  if constexpr (std::is_pointer_v<P>) {
    return Value::adopt(vm_, detail::borrow(vm_, object, {}).take());
  } else if constexpr (detail::Bound<P>) {
    return borrow(&object);
  } else {
    return Value::adopt(vm_, detail::borrow(vm_, std::data(object), {}, std::size(object), VJIT_ARRAY).take());
  }
}
inline void Vm::revoke(const void* address) { detail::check(vm_, vjit_revoke_address(vm_, address)); }

inline void Vm::set_time_limit(std::chrono::duration<double> limit) {
  detail::check(vm_, vjit_set_time_limit(vm_, limit.count()));
}
inline void Vm::set_memory_limit(std::size_t bytes) { detail::check(vm_, vjit_set_memory_limit(vm_, bytes)); }
inline void Vm::collect() { detail::check(vm_, vjit_collect(vm_, true)); }
inline void Vm::collect_step() { detail::check(vm_, vjit_collect(vm_, false)); }

inline double Vm::counter(std::string_view name) const {
  constexpr std::size_t capacity = 64;
  vjit_counter counters[capacity];
  const std::size_t count = vjit_counters(vm_, counters, capacity);
  for (std::size_t index = 0; index < count && index < capacity; ++index)
    if (name == counters[index].name) return counters[index].value;
  throw Error("KeyError", "there is no counter called '" + std::string(name) + "'", Status::misuse);
}

inline void Vm::start_profile(unsigned tools) { detail::check(vm_, vjit_start_profile(vm_, tools)); }
inline void Vm::stop_profile() { detail::check(vm_, vjit_stop_profile(vm_)); }
inline std::string Vm::profile(vjit_profile_format format) {
  const char* text = vjit_profile_text(vm_, format);
  return text != nullptr ? text : "";
}

inline Value Vm::last_exception() { return Value::adopt(vm_, detail::result_of(vjit_last_exception, vm_).take()); }

}  // namespace vjit
