// Part of <vjit/vjit.hpp>: describes a C++ function to the VM, and makes the thunk that the VM calls.
#pragma once

#include "vjit/detail/conversions.hpp"

namespace vjit::detail {

// Inside a `catch`: has the running host function raise what was caught.
[[gnu::cold, gnu::noinline]] inline vjit_status raise_caught(vjit_vm* vm) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    const vjit_error raw = error.raw();
    return vjit_raise_again(vm, &raw);
  } catch (const std::bad_alloc& error) {
    return vjit_raise(vm, "MemoryError", error.what());
  } catch (const std::out_of_range& error) {
    return vjit_raise(vm, "IndexError", error.what());
  } catch (const std::invalid_argument& error) {
    return vjit_raise(vm, "ValueError", error.what());
  } catch (const std::domain_error& error) {
    return vjit_raise(vm, "ValueError", error.what());
  } catch (const std::length_error& error) {
    return vjit_raise(vm, "ValueError", error.what());
  } catch (const std::overflow_error& error) {
    return vjit_raise(vm, "OverflowError", error.what());
  } catch (const std::range_error& error) {
    return vjit_raise(vm, "OverflowError", error.what());
  } catch (const std::exception& error) {
    return vjit_raise(vm, "RuntimeError", error.what());
  } catch (...) {
    return vjit_raise(vm, "RuntimeError", "unknown C++ exception");
  }
}

// Signatures.

template <class Result, class... Parameters>
struct Signature {};

template <class Function>
struct Traits : Traits<decltype(&Function::operator())> {};
template <class Result, class... Parameters, bool is_noexcept>
struct Traits<Result (*)(Parameters...) noexcept(is_noexcept)> {
  using Type = Signature<Result, Parameters...>;
};
template <class Result, class Owner, class... Parameters, bool is_noexcept>
struct Traits<Result (Owner::*)(Parameters...) noexcept(is_noexcept)> : Traits<Result (*)(Parameters...)> {
  template <class T>
  using Self = T&;
};
template <class Result, class Owner, class... Parameters, bool is_noexcept>
struct Traits<Result (Owner::*)(Parameters...) const noexcept(is_noexcept)> : Traits<Result (*)(Parameters...)> {
  template <class T>
  using Self = const T&;
};

// A member function as one that takes its object first. Anything else stays as it is.
template <class T, class Function>
auto with_self(Function function) {
  if constexpr (std::is_member_function_pointer_v<Function>) {
    using Self = typename Traits<Function>::template Self<T>;
    return [function]<class Result, class... Parameters>(Signature<Result, Parameters...>) {
      return [function](Self self, Parameters... arguments) -> Result {
        return (self.*function)(std::forward<Parameters>(arguments)...);
      };
    }(typename Traits<Function>::Type());
  } else {
    return function;
  }
}

// Thunks.

// What a direct function has in a register for a T.
template <class T>
using Register = std::conditional_t<std::is_void_v<T>, void,
                                    std::conditional_t<std::is_floating_point_v<Plain<T>>, double,
                                                       std::conditional_t<Scalar<Plain<T>>, std::int64_t, void*>>>;

template <class T>
Received<T> from_register(Register<T> word) {
  if constexpr (Bound<Plain<T>>) {
    return *static_cast<Plain<T>*>(word);
  } else {
    return static_cast<Plain<T>>(word);
  }
}

template <class T>
Received<T> from_argument(vjit_vm* vm, const vjit_value* arguments, std::size_t index) {
  try {
    return from_converted<T>(vm, arguments[index]);
  } catch (const Error&) {
    raise_caught(vm);
    vjit_blame_argument(vm, index);
    throw_last_error(vm);
  }
}

// Whether a result of this type refers to memory that the host keeps.
template <class T>
constexpr bool is_borrowed() {
  using P = Plain<T>;
  if constexpr (Optional<P>) {
    return is_borrowed<typename P::value_type>();
  } else {
    return BoundPointer<P> || Span<P> || Reference<P> ||
           ((Bound<P> || UniquePointer<P>) && std::is_lvalue_reference_v<T>);
  }
}

// Passes what was received as the parameter asks: a `std::vector<int>&` gets the copy.
template <class Parameter, class T>
decltype(auto) pass(T&& received) {
  if constexpr (std::is_lvalue_reference_v<Parameter>) {
    return static_cast<Parameter>(received);
  } else {
    return std::forward<T>(received);
  }
}

template <class Function, class = typename Traits<Function>::Type>
struct Thunk;

template <class Function, class Result, class... Parameters>
struct Thunk<Function, Signature<Result, Parameters...>> {
  static constexpr std::size_t count = sizeof...(Parameters);
  static_assert(count <= VJIT_MOST_PARAMETERS, "a host function takes at most 16 parameters");
  static constexpr std::size_t doubles = (0 + ... + std::is_floating_point_v<Plain<Parameters>>);
  static constexpr bool is_direct =
      (std::is_void_v<Result> || Number<Plain<Result>>) && doubles <= VJIT_MOST_DIRECT_DOUBLES &&
      count - doubles <= VJIT_MOST_DIRECT_WORDS &&
      (... && (Number<Plain<Parameters>> || Bound<Plain<Parameters>> || BoundPointer<Plain<Parameters>>));

  static Register<Result> direct(const vjit_closure* closure, Register<Parameters>... words) noexcept {
    try {
      Function& function = *static_cast<Function*>(closure->context);
      return static_cast<Register<Result>>(function(pass<Parameters>(from_register<Parameters>(words))...));
    } catch (...) {
      raise_caught(closure->vm);
      return Register<Result>();
    }
  }

  // One expression, so that the arguments outlast a result that points into them.
  template <std::size_t... indices>
  static vjit_status call(vjit_vm* vm, Function& function, [[maybe_unused]] const vjit_value* arguments,
                          std::index_sequence<indices...>) {
    if constexpr (std::is_void_v<Result>) {
      function(pass<Parameters>(from_argument<Parameters>(vm, arguments, indices))...);
      return VJIT_OK;
    } else {
      // It may be part of the object that comes first.
      constexpr vjit_type types[]{type_of<Parameters>()..., {}};
      const Temporary self = is_borrowed<Result>() && types[0].ctype == VJIT_OBJECT
                                 ? result_of(vjit_argument, vm, std::size_t{0})
                                 : Temporary();
      return vjit_return(vm,
                         to_script(vm, function(pass<Parameters>(from_argument<Parameters>(vm, arguments, indices))...),
                                   {is_borrowed<Result>() ? Passing::returned : Passing::stored, self.raw})
                             .raw);
    }
  }

  static vjit_status callback(vjit_vm* vm, void* context, const vjit_value* arguments, std::size_t) noexcept {
    try {
      return call(vm, *static_cast<Function*>(context), arguments, std::make_index_sequence<count>());
    } catch (...) {
      return raise_caught(vm);
    }
  }

  // Gives the function to the VM's keeping as soon as `spec` is passed on.
  struct Description {
    Description(const char* name, Function function, Names names, unsigned flags, bool has_self = false) {
      const std::size_t first_named = has_self && names.size() < count ? 1 : 0;
      if (names.size() != 0 && first_named + names.size() != count)
        throw Error("TypeError", std::string(name) + "() needs one name for each parameter", Status::misuse);
      for (std::size_t index = 0; index < names.size(); ++index)
        parameters[first_named + index].name = names.begin()[index];
      spec = {name, parameters, count, nullptr, nullptr, VJIT_VOID, flags, nullptr, destroy<Function>};
      if constexpr (is_direct) {
        spec.direct = reinterpret_cast<vjit_direct>(&direct);
        if constexpr (!std::is_void_v<Result>) spec.result = ctype_of<Plain<Result>>();
      } else {
        spec.callback = callback;
      }
      spec.context = new Function(std::move(function));
    }
    Description(const Description&) = delete;

    vjit_parameter parameters[count + 1]{{nullptr, type_of<Parameters>()}...};
    vjit_function spec{};
  };
};

template <class Function>
using Description = typename Thunk<Function>::Description;

template <class Function>
Temporary function_to_script(vjit_vm* vm, Function function) {
  const Description<Function> description("host_function", std::move(function), {}, 0);
  return result_of(vjit_new_function, vm, &description.spec);
}

// Where a member or a base lies in a T. No T is made or read.
template <class T, class Locate>
std::size_t offset_in(Locate locate) {
  auto* object = static_cast<T*>(::operator new(sizeof(T), std::align_val_t(alignof(T))));
  const auto offset = reinterpret_cast<std::uintptr_t>(locate(object)) - reinterpret_cast<std::uintptr_t>(object);
  ::operator delete(object, std::align_val_t(alignof(T)));
  return offset;
}

// Only a base that is not virtual lies at a fixed place, and only from one can a pointer be cast down.
template <class Base, class T>
concept FixedBaseOf = requires(Base* base) { static_cast<T*>(base); };

}  // namespace vjit::detail
