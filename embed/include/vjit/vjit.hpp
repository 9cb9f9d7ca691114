// The C++20 interface of vjit: a header-only layer over <vjit/vjit.h>, whose rules for threads apply here too.
//
//   vjit::Vm vm({.time_limit = 50ms, .memory_limit = 64 << 20});
//   vm.module("host").def("distance", [](double x, double y) { return std::hypot(x, y); });
//   vm.run("import host\ndef update(dt): return host.distance(dt, 4)");
//   double d = vm.global("update").call<double>(3.0);
//
// Every failure throws vjit::Error. Values convert in both directions, and are checked:
//
//   bool, integers, enums, float, double       bool, int, float
//   std::string, string_view, const char*      str
//   vjit::Bytes                                bytes
//   std::optional, nullptr, std::nullopt       the value, or None
//   std::vector, deque, list, array            list, copied; from any iterable but a str
//   std::set, map and their unordered kin      set and dict, copied
//   std::pair, std::tuple                      tuple
//   std::span of numbers or bound objects      an array over the host's own memory
//   lambdas, functions, std::function          callables
//   a class bound with Module::class_          an instance; see `Class` for who owns it
//   vjit::Value                                anything
//
// Standard containers are recognised by their shape, so this header does not include theirs. Specialise Converter
// for other types. Define VJIT_NO_CHRONO_LITERALS to keep `50ms` and the like out of the global namespace.
#pragma once

#include <cerrno>
#include <chrono>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "vjit/vjit.h"

#ifndef VJIT_NO_CHRONO_LITERALS
using namespace std::chrono_literals;
#endif

namespace vjit {

inline std::string_view version() { return vjit_version(); }

enum class Status {
  ok = VJIT_OK,
  error = VJIT_ERROR,  // an exception other than those below
  time_limit = VJIT_TIME_LIMIT,
  interrupted = VJIT_INTERRUPTED,
  out_of_memory = VJIT_OUT_OF_MEMORY,
  exit = VJIT_EXIT,  // SystemExit
  bad_handle = VJIT_BAD_HANDLE,
  misuse = VJIT_MISUSE,
  closed = VJIT_CLOSED,  // the Value is empty, or its VM has been destroyed
};

// what() has the traceback, the type and the message. An Error is plain data: it may outlive its VM or change threads.
//
// One that leaves a host function is raised in the script: as the original exception, if it came from there. Other
// exceptions keep their message: std::invalid_argument, domain_error and length_error become ValueError, out_of_range
// IndexError, overflow_error and range_error OverflowError, bad_alloc MemoryError, and the rest RuntimeError.
class Error : public std::runtime_error {
 public:
  // For host functions to throw. `type` names a built-in exception.
  Error(const std::string& type, const std::string& message, Status status = Status::error)
      : runtime_error(type + ": " + message), status_(status), type_(type), message_(message) {}
  explicit Error(const std::string& message) : Error("RuntimeError", message) {}
  explicit Error(const vjit_error& error)
      : runtime_error(error.text),
        status_(static_cast<Status>(error.status)),
        type_(error.type),
        message_(error.message),
        serial_(error.serial) {}

  Status status() const { return status_; }
  const std::string& type() const { return type_; }  // "ValueError"
  const std::string& message() const { return message_; }
  std::string traceback() const { return what(); }
  vjit_error raw() const {
    return {static_cast<vjit_status>(status_), type_.c_str(), message_.c_str(), what(), serial_};
  }

 private:
  Status status_;
  std::string type_;
  std::string message_;
  std::uint64_t serial_ = 0;
};

struct Step;
class Iterator;

// Anything that a script can hold, kept alive. Once its VM is destroyed, each use throws; so does an empty one's.
class Value {
 public:
  Value() = default;
  Value(const Value& other);
  Value(Value&& other) noexcept : vm_(std::exchange(other.vm_, nullptr)), raw_(std::exchange(other.raw_, {})) {}
  Value& operator=(Value other) noexcept;
  ~Value();

  // Views (string_view, const char*, span, T&, T*) last as long as this Value.
  template <class T>
  T as() const;
  // Whether `as<T>()` would succeed.
  template <class T>
  bool is() const;
  bool is_none() const { return vm_ != nullptr && raw_.kind == VJIT_KIND_NONE; }
  // Whether it is not empty, and its VM still exists.
  bool is_valid() const { return vjit_is_valid(vm_, raw_); }
  bool truth() const;
  std::string str() const;
  std::string repr() const;
  std::string type_name() const;

  // A pointer, a span or a non-const reference to a bound object among the arguments is lent for this call only: a
  // script that keeps it gets ReferenceError later. Pass `vm.borrow(...)` for longer. See also `keyword`.
  template <class Result = Value, class... Arguments>
  Result call(Arguments&&... arguments) const;
  template <class... Arguments>
  Value operator()(Arguments&&... arguments) const {
    return call(std::forward<Arguments>(arguments)...);
  }
  template <class Result = Value, class... Arguments>
  Result call_method(const std::string& name, Arguments&&... arguments) const {
    return attr(name).call<Result>(std::forward<Arguments>(arguments)...);
  }

  template <class T = Value>
  T attr(const std::string& name) const;
  template <class T>
  void set_attr(const std::string& name, T&& value) const;
  bool has_attr(const std::string& name) const;

  template <class Key>
  Value operator[](Key&& key) const;
  template <class Key, class T>
  void set_item(Key&& key, T&& value) const;
  std::size_t size() const;
  // `for (const vjit::Value& item : iterable)`. Each step is a call of its own, with its own time limit.
  Iterator begin() const;
  std::nullptr_t end() const { return nullptr; }

  // These drive a generator or a coroutine, up to its next `yield` or its end.
  Step resume() const;
  template <class T>
  Step resume(T&& sent) const;
  template <class T>
  Step send(T&& sent) const;
  // What it yields, or nothing once it has ended.
  template <class T = Value>
  std::optional<T> next() const;
  void close() const { call_method<void>("close"); }

  // Of a host object or array: from now on, a script that uses it gets ReferenceError.
  void revoke() const;

  // For mixing with the C interface. `adopt` takes over a handle.
  static Value adopt(vjit_vm* vm, vjit_value raw) { return {vm, raw}; }
  vjit_value raw() const { return raw_; }
  vjit_vm* raw_vm() const { return vm_; }

 private:
  Value(vjit_vm* vm, vjit_value raw) : vm_(vm), raw_(raw) { vjit_hold(vm); }

  vjit_vm* vm_ = nullptr;
  vjit_value raw_{};
};

struct Step {
  Value value;  // what was yielded or, if `done`, returned
  bool done = false;
  explicit operator bool() const { return !done; }
};

class Iterator {
 public:
  explicit Iterator(Value iterator) : iterator_(std::move(iterator)), step_(iterator_.resume()) {}
  const Value& operator*() const { return step_.value; }
  Iterator& operator++() {
    step_ = iterator_.resume();
    return *this;
  }
  bool operator==(std::nullptr_t) const { return step_.done; }

 private:
  Value iterator_;
  Step step_;
};

// A borrowed object or array that is revoked when the Loan ends.
class [[nodiscard]] Loan : public Value {
 public:
  Loan() = default;
  explicit Loan(Value borrowed) : Value(std::move(borrowed)) {}
  Loan(Loan&&) = default;
  Loan& operator=(Loan other) noexcept {
    std::swap<Value>(*this, other);
    return *this;
  }
  ~Loan() { vjit_revoke(raw_vm(), raw()); }
};

// Converts to and from `bytes`, where std::string is a `str`.
struct Bytes {
  std::string data;
};

// A keyword argument: `plot.call(points, vjit::keyword("colour", "red"))`.
template <class T>
struct Keyword {
  const char* name;
  T&& value;
};
template <class T>
Keyword<T> keyword(const char* name, T&& value) {
  return {name, std::forward<T>(value)};
}

// Specialise it to convert a type of your own by value. Either function may be left out.
//
//   template <> struct vjit::Converter<Colour> {
//     static Colour from_script(const vjit::Value& value) { return Colour(value.as<std::string>()); }
//     static std::string to_script(const Colour& colour) { return colour.name(); }  // anything that converts
//   };
template <class T>
struct Converter {
  using Unspecialised = void;
};

// The names of a function's parameters, for keywords and for error messages: `def("f", f, {"x", "y"})`.
using Names = std::initializer_list<const char*>;

// `def("f", f, vjit::leaf)` promises that the function does not call back into its VM; an attempt throws.
enum Effects : unsigned { may_reenter = 0, leaf = VJIT_LEAF };

// Binds the members of a C++ class. Scripts may subclass it. How an object reaches them decides who owns it:
//
//   T, std::unique_ptr<T>, or a constructor    the VM owns it, and destroys it some time after its last use
//   std::shared_ptr<T>                         shared; a parameter of that type gets a share back
//   T*, std::ref, a returned T&, Vm::borrow    borrowed: revoke it before it goes. What a method returns also keeps
//                                              its `self` alive, and is revoked with it
//
// A const object is read-only. A parameter may be a T, a T& or a T*, for which None is null.
template <class T>
class Class : public Value {
 public:
  explicit Class(Value type) : Value(std::move(type)) {}

  // Constructors, and methods of one name, are overloads: the first that accepts the arguments is called.
  template <class... Parameters>
  Class& constructor(Names names = {});
  // From a function that gives a T or a smart pointer to one.
  template <class Factory>
    requires(!std::is_convertible_v<Factory, const char*>)
  Class& constructor(Factory factory, Names names = {});

  // A member function, or a function whose first parameter is the object. Names such as "__add__" work.
  template <class Function>
  Class& def(const std::string& name, Function function, Names names = {}, Effects effects = may_reenter);
  template <class Function>
  Class& def(const std::string& name, Function function, Effects effects) {
    return def(name, std::move(function), {}, effects);
  }
  template <class Function>
  Class& method(const std::string& name, Function function, Names names = {}, Effects effects = may_reenter) {
    return def(name, std::move(function), names, effects);
  }
  template <class Function>
  Class& def_static(const std::string& name, Function function, Names names = {}, Effects effects = may_reenter);

  // Bools, numbers and bound objects are used in place, inline in compiled code. Other types are copied at each use.
  template <class Member, class Owner>
  Class& field(const std::string& name, Member Owner::* member);
  template <class Member, class Owner>
  Class& readonly(const std::string& name, Member Owner::* member) {
    return field<const Member, Owner>(name, member);
  }
  template <class Getter, class Setter = std::nullptr_t>
  Class& property(const std::string& name, Getter getter, Setter setter = nullptr);
};

// A module that scripts can import.
class Module : public Value {
 public:
  explicit Module(Value module) : Value(std::move(module)) {}

  // Any function or lambda whose parameters are not `auto`. If it takes only bools, numbers and bound objects (up to
  // eight floats and five others) and gives a bool, a number or nothing, compiled code calls it directly.
  // Optional parameters at the end may be left out.
  template <class Function>
  Module& def(const std::string& name, Function function, Names names = {}, Effects effects = may_reenter);
  template <class Function>
  Module& def(const std::string& name, Function function, Effects effects) {
    return def(name, std::move(function), {}, effects);
  }

  // `Base`, if given, is a base class that is already bound, and not a virtual one.
  template <class T, class Base = void>
  Class<T> class_(const std::string& name);

  template <class T>
  Module& set(const std::string& name, T&& value) {
    set_attr(name, std::forward<T>(value));
    return *this;
  }
  template <class T = Value>
  T get(const std::string& name) const {
    return attr<T>(name);
  }
  // Runs source with this module's globals.
  Module& run(std::string_view source, const std::string& filename = "<string>");
};

enum class Jit { on = VJIT_JIT_ON, off = VJIT_JIT_OFF, eager = VJIT_JIT_EAGER };
enum class Stream { output = VJIT_STDOUT, error = VJIT_STDERR };

struct Options {
  std::chrono::duration<double> time_limit{};  // for each call from the host; zero for none
  std::size_t memory_limit = 0;                // in bytes; zero for none
  bool allow_files = false;
  bool allow_environment = false;
  bool allow_disk_imports = false;
  bool allow_console = false;  // standard output and error. Without this or `set_output`, output is dropped
  bool allow_process = false;  // standard input, raw descriptors, the working folder and os._exit
  Jit jit = Jit::on;
  std::string tuning{};              // flags of the vjit command, as in "--jit-param=threshold=10 --jit-dump=optimized"
  std::size_t fiber_stack_size = 0;  // what a call from a fiber's own stack may use of it; zero for 56 KiB
};

class Vm {
  enum class NoOption {};

 public:
  Vm() : Vm(Options{}) {}
  explicit Vm(const Options& options);
  explicit Vm(std::initializer_list<NoOption>) : Vm() {}  // Or `Vm({})` would be ambiguous.
  Vm(Vm&& other) noexcept : vm_(std::exchange(other.vm_, nullptr)) {}
  Vm& operator=(Vm&& other) noexcept {
    if (this != &other) vjit_destroy(std::exchange(vm_, std::exchange(other.vm_, nullptr)));
    return *this;
  }
  ~Vm() { vjit_destroy(vm_); }

  // These run in the module __main__, whose globals last from call to call. `run_file` needs no grant.
  void run(std::string_view source, const std::string& filename = "<string>");
  void run_file(const std::string& path);
  template <class T = Value>
  T eval(std::string_view expression);

  // A global of __main__, or a builtin.
  template <class T = Value>
  T global(const std::string& name);
  template <class T>
  void set_global(const std::string& name, T&& value);
  bool has_global(const std::string& name) { return main().has_attr(name); }
  template <class Result = Value, class... Arguments>
  Result call(const std::string& name, Arguments&&... arguments) {
    return global(name).call<Result>(std::forward<Arguments>(arguments)...);
  }
  // Defines a global function; see Module::def.
  template <class Function>
  Vm& def(const std::string& name, Function function, Names names = {}, Effects effects = may_reenter) {
    main().def(name, std::move(function), names, effects);
    return *this;
  }
  template <class Function>
  Vm& def(const std::string& name, Function function, Effects effects) {
    return def(name, std::move(function), {}, effects);
  }

  // The module of that name, which is made if there is none.
  Module module(const std::string& name);
  Module main() { return module("__main__"); }
  Value import(const std::string& name);
  // It needs `allow_disk_imports`.
  void add_import_folder(const std::string& folder);
  // `std::optional<std::string> loader(std::string name)` gives the source of a module that is found nowhere else.
  template <class Loader>
  void set_module_loader(Loader loader);
  // `sink(std::string_view text)` gets what scripts print, or `sink(vjit::Stream, std::string_view text)`, which can
  // tell standard error apart. It may not use the VM.
  template <class Sink>
  void set_output(Sink sink);

  // Converts anything to a Value.
  template <class T>
  Value value(T&& value);
  // Lets scripts use a bound object, or the items of a span, vector or array, in place until it is revoked.
  template <class T>
  Value borrow(T&& object);
  // The same, until the Loan ends.
  template <class T>
  Loan lend(T&& object) {
    return Loan(borrow(std::forward<T>(object)));
  }
  // Revokes all that was borrowed at this address.
  void revoke(const void* address);
  void revoke(const Value& borrowed) { borrowed.revoke(); }

  // Stops the running call, if any, in a way that scripts cannot catch. Safe from any thread.
  void interrupt() { vjit_interrupt(vm_); }
  void set_time_limit(std::chrono::duration<double> limit);
  void set_memory_limit(std::size_t bytes);

  // Collects all garbage, and runs the finalizers and destructors that are due.
  void collect();
  // The same for what was allocated since the last collection: short enough for the end of each frame.
  void collect_step();
  std::size_t memory_used() const { return vjit_memory_used(vm_); }
  // One of the counters of --jit-stats, such as "loops".
  double counter(std::string_view name) const;
  // `tools` are VJIT_TOOL_... of vjit.h, which says what they do. Only between calls.
  void start_profile(unsigned tools = VJIT_TOOL_SAMPLER);
  void stop_profile();
  // The running or the latest profile; empty if there is none.
  std::string profile(vjit_profile_format format = VJIT_PROFILE_TABLE);
  // The exception behind the latest Error, or None.
  Value last_exception();

  vjit_vm* raw() const { return vm_; }

 private:
  vjit_vm* vm_ = nullptr;
};

}  // namespace vjit

#include "vjit/detail/members.hpp"
