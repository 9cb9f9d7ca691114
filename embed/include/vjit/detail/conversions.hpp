// Part of <vjit/vjit.hpp>: converts between C++ values and those of the C interface.
#pragma once

#include "vjit/vjit.hpp"

namespace vjit::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_last_error(vjit_vm* vm) { throw Error(*vjit_last_error(vm)); }
inline void check(vjit_vm* vm, vjit_status status) {
  if (status != VJIT_OK) [[unlikely]]
    throw_last_error(status == VJIT_CLOSED ? nullptr : vm);  // The call may have destroyed it.
}

// A value on its way in or out, whose VM outlasts it.
struct Temporary {
  Temporary() = default;
  Temporary(vjit_value unowned) : raw(unowned) {}
  explicit Temporary(vjit_vm* vm) : owner(vm) {}
  Temporary(Temporary&& other) noexcept : owner(std::exchange(other.owner, nullptr)), raw(other.raw) {}
  ~Temporary() {
    if (raw.kind == VJIT_KIND_HANDLE && owner != nullptr) vjit_release(owner, raw);
  }
  vjit_value take() {
    owner = nullptr;
    return raw;
  }

  vjit_vm* owner = nullptr;
  vjit_value raw{};
};

// Calls a C function whose last parameter is its result.
template <class... Parameters, class... Arguments>
Temporary result_of(vjit_status (*function)(vjit_vm*, Parameters...), vjit_vm* vm, Arguments... arguments) {
  Temporary result(vm);
  check(vm, function(vm, arguments..., &result.raw));
  return result;
}

inline Temporary retain(vjit_vm* vm, vjit_value raw) { return result_of(vjit_retain, vm, raw); }

// Sorts of types.

template <class T>
using Plain = std::remove_cvref_t<T>;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Custom = !requires { typename Converter<T>::Unspecialised; };
template <class T>
concept Text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
               std::is_same_v<std::decay_t<T>, const char*> || std::is_same_v<std::decay_t<T>, char*>;
template <class T>
concept Nothing = std::is_null_pointer_v<T> || std::is_same_v<T, std::nullopt_t>;
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Span = requires(T span) {
  typename T::element_type;
  T::extent;
  span.data();
};
template <class T>
concept Container = requires(T items) {
  typename T::allocator_type;
  items.begin();
  items.size();
} && !Text<T>;
template <class T>
concept Map = Container<T> && requires { typename T::mapped_type; };
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };
template <class T>
concept FixedArray = TupleLike<T> && requires(T items) { items.data(); };
template <class T>
concept SharedPointer = requires(T pointer) {
  typename T::weak_type;
  pointer.get();
};
template <class T>
concept UniquePointer = requires(T pointer) {
  typename T::deleter_type;
  pointer.release();
};
template <class T>
concept Reference = !std::is_same_v<std::unwrap_reference_t<T>, T>;

template <class T>
struct Wrapper {};
template <template <class> class Function, class Result, class... Parameters>
struct Wrapper<Function<Result(Parameters...)>> {
  static Function<Result(Parameters...)> around(Value callable) {
    return [callable = std::move(callable)](Parameters... arguments) -> Result {
      return callable.call<Result>(std::forward<Parameters>(arguments)...);
    };
  }
};
// std::function and its kin.
template <class T>
concept FunctionWrapper = requires { &Wrapper<T>::around; };
// A closure type cannot be assigned to, or has no state. That tells it from most classes with a call operator.
template <class T>
concept Lambda = requires { &T::operator(); } && (std::is_empty_v<T> || !std::is_copy_assignable_v<T>);
template <class T>
concept Callable = FunctionWrapper<T> || Lambda<T> || std::is_function_v<std::remove_pointer_t<T>>;

// Any other class is taken to be bound; whether it is, the VM knows.
template <class T>
concept Bound =
    std::is_class_v<T> &&
    !(Custom<T> || std::is_base_of_v<Value, T> || std::is_same_v<T, Bytes> || Text<T> || Nothing<T> || Optional<T> ||
      Span<T> || Container<T> || TupleLike<T> || SharedPointer<T> || UniquePointer<T> || Reference<T> || Callable<T>);
template <class T>
concept BoundPointer = std::is_pointer_v<T> && Bound<std::remove_cv_t<std::remove_pointer_t<T>>>;
template <class T>
concept Number = Scalar<T> && !Custom<T>;

// Only its address matters.
template <class T>
inline char class_key = 0;

template <class T>
void destroy(void* object) {
  delete static_cast<T*>(object);
}

template <class T>
constexpr vjit_ctype ctype_of() {
  if constexpr (std::is_enum_v<T>) {
    return ctype_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return VJIT_BOOL;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? VJIT_FLOAT : VJIT_DOUBLE;
  } else {
    static_assert(sizeof(T) <= sizeof(std::int64_t), "vjit converts integers of up to 64 bits");
    return static_cast<vjit_ctype>((std::is_signed_v<T> ? VJIT_INT8 : VJIT_UINT8) + __builtin_ctz(sizeof(T)));
  }
}

// Of what scripts use in place. T may be const.
template <class T>
constexpr vjit_type memory_type(unsigned flags = 0) {
  using Item = std::remove_cv_t<T>;
  static_assert((Scalar<Item> && sizeof(Item) <= sizeof(double)) || Bound<Item>,
                "only bools, numbers and bound classes can be used in place");
  if (std::is_const_v<T>) flags |= VJIT_CONST;
  if constexpr (Scalar<Item>) {
    return {ctype_of<Item>(), flags, nullptr};
  } else {
    return {VJIT_OBJECT, flags, &class_key<Item>};
  }
}

// What to ask the VM for, to get a T. Containers come as they are, and are taken apart here.
template <class T>
constexpr vjit_type type_of() {
  using P = Plain<T>;
  if constexpr (Number<P>) {
    return {ctype_of<P>(), 0, nullptr};
  } else if constexpr (Custom<P>) {
    return {};
  } else if constexpr (Text<P>) {
    return {VJIT_STRING, 0, nullptr};
  } else if constexpr (std::is_same_v<P, Bytes>) {
    return {VJIT_BYTES, 0, nullptr};
  } else if constexpr (Optional<P>) {
    vjit_type type = type_of<typename P::value_type>();
    type.flags |= VJIT_OPTIONAL;
    return type;
  } else if constexpr (Span<P>) {
    return memory_type<typename P::element_type>(VJIT_ARRAY);
  } else if constexpr (FunctionWrapper<P>) {
    return {VJIT_CALLABLE, 0, nullptr};
  } else if constexpr (BoundPointer<P>) {
    return memory_type<std::remove_pointer_t<P>>(VJIT_OPTIONAL);
  } else if constexpr (Bound<P>) {
    return memory_type<std::conditional_t<std::is_lvalue_reference_v<T>, std::remove_reference_t<T>, const P>>();
  } else {
    return {};
  }
}

// From scripts.

// A reference to a bound object is one to the object itself. All else is made afresh.
template <class T>
using Received = std::conditional_t<std::is_lvalue_reference_v<T> && Bound<Plain<T>>, T, Plain<T>>;

template <class T>
Received<T> from_script(vjit_vm* vm, const vjit_value& raw);

// An exception must not cross the C interface, so it waits here.
template <class Action>
void for_each(decltype(vjit_for_each)* loop, vjit_vm* vm, vjit_value items, Action action) {
  struct Visit {
    Action& action;
    std::exception_ptr failure;
  } visit{action, nullptr};
  const auto visitor = [](vjit_vm*, void* context, const vjit_value* item) noexcept {
    try {
      static_cast<Visit*>(context)->action(item);
      return VJIT_OK;
    } catch (...) {
      static_cast<Visit*>(context)->failure = std::current_exception();
      return VJIT_ERROR;
    }
  };
  const vjit_status status = loop(vm, items, visitor, &visit);
  if (visit.failure) std::rethrow_exception(visit.failure);
  check(vm, status);
}

// What would point into a script's value after its handle has gone.
template <class T>
concept View = (Text<T> && !std::is_same_v<T, std::string>) || Span<T>;

template <class T>
T from_item(vjit_vm* vm, const vjit_value& item) {
  static_assert(!View<T>, "this view would dangle: ask for a std::string, a std::vector or a vjit::Value");
  return from_script<T>(vm, item);
}

template <class T>
T container_from(vjit_vm* vm, vjit_value raw) {
  T items;
  for_each(Map<T> ? vjit_for_each_pair : vjit_for_each, vm, raw, [&](const vjit_value* item) {
    if constexpr (Map<T>) {
      items.emplace(from_item<typename T::key_type>(vm, item[0]), from_item<typename T::mapped_type>(vm, item[1]));
    } else {
      items.insert(items.end(), from_item<typename T::value_type>(vm, item[0]));
    }
  });
  return items;
}

template <class T, std::size_t... indices>
T tuple_from(vjit_vm* vm, vjit_value raw, std::index_sequence<indices...>) {
  constexpr std::size_t wanted = sizeof...(indices);
  Temporary items[wanted + 1];
  std::size_t count = 0;
  const auto refuse = [] {
    throw Error("TypeError", "value must have " + std::to_string(wanted) + (wanted == 1 ? " item" : " items"));
  };
  for_each(vjit_for_each, vm, raw, [&](const vjit_value* item) {
    if (count == wanted) refuse();
    items[count].raw = retain(vm, *item).take();
    items[count++].owner = vm;
  });
  if (count != wanted) refuse();
  return T{from_item<std::remove_cv_t<std::tuple_element_t<indices, T>>>(vm, items[indices].raw)...};
}

// The std::shared_ptr<const void> through which the VM has its share.
template <class T>
struct Share;
template <template <class> class Pointer, class T>
struct Share<Pointer<T>> {
  using Type = Pointer<const void>;
};

template <class T>
T shared_from(vjit_vm* vm, vjit_value raw) {
  using Held = typename Share<T>::Type;
  auto* object = from_script<typename T::element_type*>(vm, raw);
  if (object == nullptr) return nullptr;
  if (const void* share = vjit_owner_of(vm, raw, destroy<Held>)) return T(*static_cast<const Held*>(share), object);
  throw Error("TypeError", "value must be an object that was created as a std::shared_ptr");
}

// From what vjit_convert gave for `type_of<T>()`.
template <class T>
Received<T> from_converted(vjit_vm* vm, const vjit_value& raw) {
  using P = Plain<T>;
  if constexpr (Custom<P>) {
    return Converter<P>::from_script(from_converted<Value>(vm, raw));
  } else if constexpr (std::is_floating_point_v<P>) {
    return static_cast<P>(raw.as.real);
  } else if constexpr (Scalar<P>) {
    return static_cast<P>(raw.as.integer);
  } else if constexpr (std::is_same_v<P, Value>) {
    return Value::adopt(vm, raw.kind == VJIT_KIND_HANDLE ? retain(vm, raw).take() : raw);
  } else if constexpr (std::is_same_v<P, const char*>) {
    return raw.as.text;
  } else if constexpr (Text<P>) {
    return P(raw.as.text, raw.size);
  } else if constexpr (std::is_same_v<P, Bytes>) {
    return Bytes{{raw.as.text, raw.size}};
  } else if constexpr (Optional<P>) {
    return raw.kind == VJIT_KIND_NONE ? P() : P(from_converted<typename P::value_type>(vm, raw));
  } else if constexpr (Span<P>) {
    if (P::extent != static_cast<std::size_t>(-1) && P::extent != raw.size)
      throw Error("TypeError", "value must have " + std::to_string(P::extent) + " items");
    return P(static_cast<typename P::element_type*>(raw.as.pointer), raw.size);
  } else if constexpr (FunctionWrapper<P>) {
    return Wrapper<P>::around(from_converted<Value>(vm, raw));
  } else if constexpr (Container<P>) {
    return container_from<P>(vm, raw);
  } else if constexpr (TupleLike<P>) {
    return tuple_from<P>(vm, raw, std::make_index_sequence<std::tuple_size<P>::value>());
  } else if constexpr (SharedPointer<P>) {
    return shared_from<P>(vm, raw);
  } else if constexpr (BoundPointer<P>) {
    return static_cast<P>(raw.as.pointer);
  } else {
    static_assert(Bound<P>, "vjit cannot convert a script's value to this type: specialise vjit::Converter");
    return *static_cast<P*>(raw.as.pointer);
  }
}

// Whether the value needs no converting.
template <class T>
bool is_already(const vjit_value& raw) {
  if constexpr (!Number<T> || std::is_enum_v<T> || std::is_same_v<T, float>) {
    return false;
  } else if constexpr (std::is_same_v<T, bool>) {
    return raw.kind == VJIT_KIND_BOOL;
  } else if constexpr (std::is_floating_point_v<T>) {
    return raw.kind == VJIT_KIND_FLOAT;
  } else {
    return raw.kind == VJIT_KIND_INT && (std::is_signed_v<T> || raw.as.integer >= 0) &&
           static_cast<std::int64_t>(static_cast<T>(raw.as.integer)) == raw.as.integer;
  }
}

template <class T>
Received<T> from_script(vjit_vm* vm, const vjit_value& raw) {
  static constexpr vjit_type type = type_of<T>();
  if (type.ctype == VJIT_ANY || is_already<Plain<T>>(raw)) return from_converted<T>(vm, raw);
  vjit_value converted;
  check(vm, vjit_convert(vm, raw, &type, &converted));
  return from_converted<T>(vm, converted);
}

// For what the VM has just given.
template <class T>
T from_result(vjit_vm* vm, Temporary&& result) {
  if constexpr (std::is_same_v<T, Value>) {
    return Value::adopt(vm, result.take());
  } else if constexpr (!std::is_void_v<T>) {
    return from_item<T>(vm, result.raw);
  }
}

// To scripts.

// What becomes of references and pointers to bound objects, and of spans.
struct Passing {
  enum { stored, lent_for_call, returned } as = stored;
  vjit_value parent{};
};

template <class T>
Temporary to_script(vjit_vm* vm, T&& value, Passing passing = {});
template <class Function>
Temporary function_to_script(vjit_vm* vm, Function function);

template <class T>
Temporary wrap(vjit_vm* vm, T* address, vjit_memory memory, unsigned flags = 0) {
  if (address == nullptr && flags == 0) return {};
  memory.type = memory_type<T>(flags);
  memory.address = const_cast<std::remove_cv_t<T>*>(address);
  return result_of(vjit_wrap, vm, &memory);
}

template <class T>
Temporary borrow(vjit_vm* vm, T* address, Passing passing, std::size_t count = 0, unsigned flags = 0) {
  return wrap(vm, address, {{}, nullptr, count, nullptr, nullptr, passing.parent, passing.as == Passing::lent_for_call},
              flags);
}

template <class T, class Owner>
Temporary hand_over(vjit_vm* vm, T* address, Owner* owner) {
  return wrap(vm, address, {{}, nullptr, 0, owner, destroy<Owner>, {}, false});
}

// The items of a container in the making.
class Items {
 public:
  Items(vjit_vm* vm, std::size_t capacity) : vm_(vm), items_(new vjit_value[capacity]) {}
  Items(const Items&) = delete;
  ~Items() {
    for (std::size_t index = 0; index < count_; ++index)
      if (items_[index].kind == VJIT_KIND_HANDLE) vjit_release(vm_, items_[index]);
    delete[] items_;
  }

  // The items of a `Whole` that is going away are moved.
  template <class Whole, class T>
  void add(T& item) {
    using Passed = std::conditional_t<std::is_lvalue_reference_v<Whole>, T&, T&&>;
    Temporary converted = to_script(vm_, static_cast<Passed>(item));
    const bool is_lent = converted.raw.kind == VJIT_KIND_HANDLE && converted.owner == nullptr;
    items_[count_] = is_lent ? retain(vm_, converted.raw).take() : converted.take();
    ++count_;
  }
  Temporary finish(vjit_container container) { return result_of(vjit_new_container, vm_, container, items_, count_); }

 private:
  vjit_vm* vm_;
  vjit_value* items_;
  std::size_t count_ = 0;
};

template <class T>
Temporary container_to_script(vjit_vm* vm, T&& container) {
  using P = Plain<T>;
  Items items(vm, container.size() * (Map<P> ? 2 : 1));
  for (auto&& item : container) {
    if constexpr (Map<P>) {
      items.add<T>(item.first);
      items.add<T>(item.second);
    } else if constexpr (std::is_same_v<typename P::value_type, bool>) {
      const bool truth = item;  // It may be a proxy.
      items.add<T>(truth);
    } else {
      items.add<T>(item);
    }
  }
  return items.finish(Map<P> ? VJIT_DICT : requires { typename P::key_type; } ? VJIT_SET : VJIT_LIST);
}

template <class T, std::size_t... indices>
Temporary tuple_to_script(vjit_vm* vm, T&& tuple, std::index_sequence<indices...>) {
  using std::get;
  Items items(vm, sizeof...(indices));
  (items.add<T>(get<indices>(tuple)), ...);
  return items.finish(VJIT_TUPLE);
}

template <class T>
vjit_value number_to_script(T number) {
  if constexpr (std::is_enum_v<T>) {
    return number_to_script(static_cast<std::underlying_type_t<T>>(number));
  } else if constexpr (std::is_floating_point_v<T>) {
    return vjit_float(static_cast<double>(number));
  } else if constexpr (ctype_of<T>() == VJIT_BOOL) {
    return vjit_bool(number);
  } else if constexpr (ctype_of<T>() == VJIT_UINT64) {
    return vjit_uint(number);
  } else {
    return vjit_int(number);
  }
}

// The result may point into `value`.
template <class T>
Temporary to_script(vjit_vm* vm, T&& value, Passing passing) {
  using P = Plain<T>;
  if constexpr (Custom<P>) {
    return retain(vm, to_script(vm, Converter<P>::to_script(value)).raw);
  } else if constexpr (Scalar<P>) {
    return number_to_script<P>(value);
  } else if constexpr (std::is_base_of_v<Value, P>) {
    if (value.raw_vm() == nullptr) throw Error("ReferenceError", "the vjit::Value is empty", Status::bad_handle);
    if (value.raw_vm() != vm && vm != nullptr)
      throw Error("ReferenceError", "the vjit::Value belongs to another VM", Status::bad_handle);
    return value.raw();
  } else if constexpr (Nothing<P>) {
    return {};
  } else if constexpr (Text<P> && std::is_class_v<P>) {
    return vjit_text(value.data(), value.size());
  } else if constexpr (Text<P>) {
    return vjit_string(value);
  } else if constexpr (std::is_same_v<P, Bytes>) {
    return vjit_bytes(value.data.data(), value.data.size());
  } else if constexpr (Optional<P>) {
    return value ? to_script(vm, *std::forward<T>(value), passing) : Temporary();
  } else if constexpr (Span<P>) {
    return borrow(vm, value.data(), passing, value.size(), VJIT_ARRAY);
  } else if constexpr (Container<P> || FixedArray<P>) {
    return container_to_script(vm, std::forward<T>(value));
  } else if constexpr (TupleLike<P>) {
    return tuple_to_script(vm, std::forward<T>(value), std::make_index_sequence<std::tuple_size<P>::value>());
  } else if constexpr (SharedPointer<P>) {
    return value ? hand_over(vm, value.get(), new typename Share<P>::Type(value)) : Temporary();
  } else if constexpr (UniquePointer<P> && !std::is_lvalue_reference_v<T>) {
    auto* address = value.get();
    return value ? hand_over(vm, address, new P(std::forward<T>(value))) : Temporary();
  } else if constexpr (UniquePointer<P>) {
    return borrow(vm, value.get(), passing);
  } else if constexpr (Reference<P> && Bound<Plain<std::unwrap_reference_t<P>>>) {
    return borrow(vm, &value.get(), passing);
  } else if constexpr (Reference<P>) {
    return to_script(vm, value.get(), passing);
  } else if constexpr (Callable<P>) {
    if constexpr (FunctionWrapper<P> || std::is_pointer_v<P>) {
      if (!value) return {};
    }
    return function_to_script(vm, std::forward<T>(value));
  } else if constexpr (BoundPointer<P>) {
    return borrow(vm, value, passing);
  } else {
    static_assert(Bound<P>, "vjit cannot convert this type to a script's value: specialise vjit::Converter");
    if constexpr (std::is_lvalue_reference_v<T>) {
      const bool is_lent = passing.as == Passing::lent_for_call && !std::is_const_v<std::remove_reference_t<T>>;
      if (is_lent || passing.as == Passing::returned || !std::is_copy_constructible_v<P>)
        return borrow(vm, &value, passing);
    }
    if constexpr (std::is_constructible_v<P, T&&>) {
      auto* copy = new P(std::forward<T>(value));
      return hand_over(vm, copy, copy);
    } else {
      static_assert(std::is_lvalue_reference_v<T>, "an object that cannot be moved needs a smart pointer");
      return {};
    }
  }
}

}  // namespace vjit::detail
