/* The C interface of vjit, and its only binary interface. C99. C++ programs can include <vjit/vjit.hpp> instead.
 *
 * - A function that can fail gives a vjit_status, and vjit_last_error says why. No exception crosses this interface,
 *   and none may leave a callback. Nor may a callback be left by longjmp.
 * - One thread at a time may use a VM and its handles; which thread may change between calls. VMs share nothing.
 * - Text is UTF-8. A `result` pointer may be null if the result is not wanted; after a failure it holds None.
 * - No function takes over a handle that it is given. Each handle that it gives is the caller's to release.
 */
#ifndef VJIT_VJIT_H
#define VJIT_VJIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef VJIT_API
#define VJIT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is C. */

typedef struct vjit_vm vjit_vm;

/* Such as "0.1.0". */
VJIT_API const char* vjit_version(void);

/* ---- Errors ------------------------------------------------------------------------------------------------------ */

/* After any of these but VJIT_CLOSED, the VM can be used again. */
typedef enum vjit_status {
  VJIT_OK = 0,
  VJIT_ERROR,         /* an exception other than those below, failed conversions included */
  VJIT_TIME_LIMIT,    /* the call ran out of time */
  VJIT_INTERRUPTED,   /* vjit_interrupt stopped the call */
  VJIT_OUT_OF_MEMORY, /* a MemoryError */
  VJIT_EXIT,          /* a SystemExit, as from sys.exit() */
  VJIT_BAD_HANDLE,    /* a handle was released, or belongs to another VM */
  VJIT_MISUSE,        /* the host broke a rule of this interface */
  VJIT_CLOSED         /* the VM is null, or has been destroyed */
} vjit_status;

typedef struct vjit_error {
  vjit_status status;
  const char* type;    /* "ValueError" */
  const char* message; /* str() of the exception */
  const char* text;    /* the traceback, the type and the message, as Python prints them */
  uint64_t serial;     /* tells this failure from others; see vjit_raise_again */
} vjit_error;

/* Describes the latest failure. Never null, and valid until the next call with this VM. */
VJIT_API const vjit_error* vjit_last_error(vjit_vm* vm);

/* ---- Values ------------------------------------------------------------------------------------------------------ */

typedef enum vjit_kind {
  VJIT_KIND_NONE = 0,
  VJIT_KIND_BOOL,    /* as.integer, 0 or 1 */
  VJIT_KIND_INT,     /* as.integer */
  VJIT_KIND_UINT,    /* as.natural */
  VJIT_KIND_FLOAT,   /* as.real */
  VJIT_KIND_STRING,  /* `size` bytes at as.text, which the value does not own */
  VJIT_KIND_BYTES,   /* the same, for a bytes object */
  VJIT_KIND_POINTER, /* as.pointer: a host object, or the `size` items of an array. Only conversions give this */
  VJIT_KIND_HANDLE,  /* an object in a VM, which stays alive until the handle is released */
  VJIT_KIND_TOO_LONG /* text of 4 GiB or more, which every function refuses */
} vjit_kind;

/* Passed by value. None, bools, floats and ints that fit int64_t come out of a VM as themselves, and all else as a
 * handle. A handle is checked at each use, so a stale or foreign one gives VJIT_BAD_HANDLE. All zeros is None. */
typedef struct vjit_value {
  uint32_t kind; /* a vjit_kind */
  uint32_t size;
  union {
    int64_t integer;
    uint64_t natural;
    double real;
    const char* text;
    void* pointer;
  } as;
} vjit_value;

/* These make values to pass in. They need no VM and no releasing. Text is copied when a VM receives it. */
static inline vjit_value vjit_none(void) {
  vjit_value value = {VJIT_KIND_NONE, 0, {0}};
  return value;
}
static inline vjit_value vjit_bool(bool truth) {
  vjit_value value = {VJIT_KIND_BOOL, 0, {truth ? 1 : 0}};
  return value;
}
static inline vjit_value vjit_int(int64_t number) {
  vjit_value value = {VJIT_KIND_INT, 0, {number}};
  return value;
}
static inline vjit_value vjit_uint(uint64_t number) {
  vjit_value value = {VJIT_KIND_UINT, 0, {0}};
  value.as.natural = number;
  return value;
}
static inline vjit_value vjit_float(double number) {
  vjit_value value = {VJIT_KIND_FLOAT, 0, {0}};
  value.as.real = number;
  return value;
}
static inline vjit_value vjit_text(const char* text, size_t size) {
  vjit_value value = {VJIT_KIND_STRING, 0, {0}};
  if (size > UINT32_MAX) value.kind = VJIT_KIND_TOO_LONG;
  value.size = size & UINT32_MAX;
  value.as.text = text;
  return value;
}
/* From a C string. Null gives None. */
static inline vjit_value vjit_string(const char* text) { return text ? vjit_text(text, strlen(text)) : vjit_none(); }
static inline vjit_value vjit_bytes(const char* bytes, size_t size) {
  vjit_value value = vjit_text(bytes, size);
  if (value.kind == VJIT_KIND_STRING) value.kind = VJIT_KIND_BYTES;
  return value;
}

/* Gives a further handle to the same object. Given text, makes the str or bytes object. */
VJIT_API vjit_status vjit_retain(vjit_vm* vm, vjit_value value, vjit_value* result);
/* Does nothing to what is not a live handle of this VM, so it is safe on every value. */
VJIT_API void vjit_release(vjit_vm* vm, vjit_value value);
/* Whether the VM is open and would accept the value. */
VJIT_API bool vjit_is_valid(vjit_vm* vm, vjit_value value);

/* ---- Virtual machines -------------------------------------------------------------------------------------------- */

/* What scripts may reach outside their VM. Without any grant they can only compute and call the host. */
enum {
  VJIT_GRANT_FILES = 1,        /* open(), and what `os` and `pathlib` do to files */
  VJIT_GRANT_ENVIRONMENT = 2,  /* os.environ */
  VJIT_GRANT_DISK_IMPORTS = 4, /* modules in the folders of sys.path */
  VJIT_GRANT_CONSOLE = 8,      /* the process's standard output and error. Without this or a sink, output is dropped */
  VJIT_GRANT_PROCESS = 16,     /* standard input, raw descriptors, the working folder and os._exit */
  VJIT_GRANT_ALL = 31
};

typedef enum vjit_jit_mode { VJIT_JIT_ON = 0, VJIT_JIT_OFF, VJIT_JIT_EAGER } vjit_jit_mode;

/* Start from VJIT_OPTIONS_INIT. Zero is each member's default, also for those that later versions add. */
typedef struct vjit_options {
  size_t size;         /* of this struct, as the host was compiled */
  double time_limit;   /* in seconds, for each call from the host with all that is nested in it; 0 for none */
  size_t memory_limit; /* in bytes; 0 for none */
  unsigned grants;     /* VJIT_GRANT_... */
  vjit_jit_mode jit;
  /* Flags of the vjit command, separated by spaces: --jit=, --jit-param=, --jit-dump=, --stress= and -u. */
  const char* tuning;
  /* What a call may use of a stack that is not its thread's own, such as a fiber's; 0 for 56 KiB. */
  size_t fiber_stack_size;
} vjit_options;
#define VJIT_OPTIONS_INIT {sizeof(vjit_options), 0, 0, 0, VJIT_JIT_ON, NULL, 0}

/* `options` may be null. On failure `*vm` is null; VJIT_MISUSE means that vjit_check_options has a complaint. */
VJIT_API vjit_status vjit_create(const vjit_options* options, vjit_vm** vm);
/* Whether the options are sound. If not, writes what is wrong into `problem`, cut to `size` bytes with its null. */
VJIT_API bool vjit_check_options(const vjit_options* options, char* problem, size_t size);
/* Frees every object, and runs the host's destructors but no script code. From inside a callback it stops the running
 * call, which gives VJIT_CLOSED, and takes effect as that returns. */
VJIT_API void vjit_destroy(vjit_vm* vm);
/* Keeps the pointer itself usable past vjit_destroy, until the matching vjit_let_go: calls then give VJIT_CLOSED.
 * Both are safe from any thread. */
VJIT_API void vjit_hold(vjit_vm* vm);
VJIT_API void vjit_let_go(vjit_vm* vm);

/* 0 lifts the limit. A call that is running gets the new time from now on. */
VJIT_API vjit_status vjit_set_time_limit(vjit_vm* vm, double seconds);
VJIT_API vjit_status vjit_set_memory_limit(vjit_vm* vm, size_t bytes);

/* Stops the running call, if any, with VJIT_INTERRUPTED. Scripts cannot catch that. Safe from any thread. */
VJIT_API void vjit_interrupt(vjit_vm* vm);
/* Raises KeyboardInterrupt, which scripts can catch, in the running or the next call. Safe in a signal handler. */
VJIT_API void vjit_keyboard_interrupt(vjit_vm* vm);

/* Collects garbage now, and runs the finalizers and destructors that are due. Unless `full`, it looks only at what was
 * allocated since the last collection, which is short enough for the end of each frame. */
VJIT_API vjit_status vjit_collect(vjit_vm* vm, bool full);
/* The bytes that count against the memory limit. */
VJIT_API size_t vjit_memory_used(vjit_vm* vm);

typedef struct vjit_counter {
  const char* name; /* "loops", "functions", "bytes_allocated"...: those of --jit-stats */
  double value;
  bool is_whole; /* a count, as opposed to a time */
} vjit_counter;
/* Fills in up to `capacity` counters, and says how many there are. */
VJIT_API size_t vjit_counters(vjit_vm* vm, vjit_counter* counters, size_t capacity);

/* Wherever a context comes with one of these, it is called exactly once: when the VM has no more use for the context,
 * or at once if the function that received it fails. It may be null. */
typedef void (*vjit_destructor)(void* context);

typedef enum vjit_stream { VJIT_STDOUT = 1, VJIT_STDERR = 2 } vjit_stream;
/* Receives what scripts print, unbuffered. Gives 0, or an errno value for an OSError. It may not use the VM. */
typedef int (*vjit_sink)(void* context, vjit_stream stream, const char* bytes, size_t size);
/* A null `sink` restores the default. */
VJIT_API vjit_status vjit_set_output(vjit_vm* vm, vjit_sink sink, void* context, vjit_destructor destroy);

/* ---- Running code ------------------------------------------------------------------------------------------------ */

/* These three run in the module __main__, whose globals last from call to call. */
VJIT_API vjit_status vjit_run(vjit_vm* vm, const char* source);
VJIT_API vjit_status vjit_eval(vjit_vm* vm, const char* expression, vjit_value* result);
/* It is the host that reads the file, so this needs no grant. */
VJIT_API vjit_status vjit_run_file(vjit_vm* vm, const char* path);

typedef enum vjit_source_mode {
  VJIT_STATEMENTS = 0,
  VJIT_EXPRESSION,
  VJIT_INTERACTIVE /* one statement; the value of an expression is printed */
} vjit_source_mode;

typedef struct vjit_source {
  const char* text;
  size_t size;
  const char* filename; /* for tracebacks; null for "<string>" */
  vjit_source_mode mode;
  vjit_value scope; /* the module or dict that holds the globals; None for __main__ */
} vjit_source;
VJIT_API vjit_status vjit_execute(vjit_vm* vm, const vjit_source* source, vjit_value* result);

/* A global of __main__ or a builtin; else NameError. */
VJIT_API vjit_status vjit_get_global(vjit_vm* vm, const char* name, vjit_value* result);
VJIT_API vjit_status vjit_set_global(vjit_vm* vm, const char* name, vjit_value value);

/* Calls anything callable. With scalar arguments and a scalar result, the crossing allocates nothing. */
VJIT_API vjit_status vjit_call(vjit_vm* vm, vjit_value callable, const vjit_value* arguments, size_t count,
                               vjit_value* result);
/* `keywords` has a name for each argument, null for the positional ones, which come first. */
VJIT_API vjit_status vjit_call_keywords(vjit_vm* vm, vjit_value callable, const vjit_value* arguments,
                                        const char* const* keywords, size_t count, vjit_value* result);
VJIT_API vjit_status vjit_call_method(vjit_vm* vm, vjit_value object, const char* name, const vjit_value* arguments,
                                      size_t count, vjit_value* result);

/* iter(iterable). */
VJIT_API vjit_status vjit_iterate(vjit_vm* vm, vjit_value iterable, vjit_value* result);
/* Runs a generator, a coroutine or any iterator up to its next `yield`, sending it a value (None the first time).
 * `result` is what it yielded or, if `*finished`, what it returned. Call its methods `throw` and `close` to end it. */
VJIT_API vjit_status vjit_resume(vjit_vm* vm, vjit_value generator, vjit_value sent, vjit_value* result,
                                 bool* finished);

/* A whole program, as the vjit command runs one. */
typedef enum vjit_program_kind {
  VJIT_PROGRAM_STDIN = 0,
  VJIT_PROGRAM_FILE,   /* a script, or a folder with a __main__ */
  VJIT_PROGRAM_SOURCE, /* as with -c */
  VJIT_PROGRAM_MODULE  /* as with -m */
} vjit_program_kind;

/* Shows the prompt and reads a line, which must last until the next call. Gives VJIT_OK, VJIT_EXIT at the end of the
 * input, or VJIT_INTERRUPTED to drop the statement so far. It may use the VM. */
typedef vjit_status (*vjit_line_reader)(void* context, const char* prompt, const char** line);

typedef struct vjit_program {
  vjit_program_kind kind;
  const char* target;           /* the path, the source or the module's name */
  const char* const* arguments; /* sys.argv, up to a null */
  const char* const* folders;   /* for sys.path, after the program's own, up to a null */
  const char* executable;       /* sys.executable */
  /* Unless null, an interactive prompt follows the program, and each statement is a call of its own. With
   * VJIT_PROGRAM_STDIN there is only the prompt. */
  vjit_line_reader read_line;
  void* reader_context;
} vjit_program;

typedef struct vjit_outcome {
  int exit_status;      /* 124 if it ran out of time */
  bool was_interrupted; /* it ended with a KeyboardInterrupt */
} vjit_outcome;

/* Sets up `sys`, runs the program, writes any uncaught exception to its error stream, runs `atexit` functions and
 * finalizers, and flushes its files. Gives VJIT_OK however the program ended. */
VJIT_API vjit_status vjit_run_program(vjit_vm* vm, const vjit_program* program, vjit_outcome* outcome);

/* ---- Script objects ---------------------------------------------------------------------------------------------- */

VJIT_API vjit_status vjit_get_attribute(vjit_vm* vm, vjit_value object, const char* name, vjit_value* result);
VJIT_API vjit_status vjit_set_attribute(vjit_vm* vm, vjit_value object, const char* name, vjit_value value);
VJIT_API vjit_status vjit_has_attribute(vjit_vm* vm, vjit_value object, const char* name, bool* result);
VJIT_API vjit_status vjit_get_item(vjit_vm* vm, vjit_value container, vjit_value key, vjit_value* result);
VJIT_API vjit_status vjit_set_item(vjit_vm* vm, vjit_value container, vjit_value key, vjit_value value);
VJIT_API vjit_status vjit_length(vjit_vm* vm, vjit_value container, size_t* result);
VJIT_API vjit_status vjit_truth(vjit_vm* vm, vjit_value value, bool* result);
/* These three give a str. */
VJIT_API vjit_status vjit_str(vjit_vm* vm, vjit_value value, vjit_value* result);
VJIT_API vjit_status vjit_repr(vjit_vm* vm, vjit_value value, vjit_value* result);
VJIT_API vjit_status vjit_type_name(vjit_vm* vm, vjit_value value, vjit_value* result);
/* The exception that vjit_last_error describes, or None. */
VJIT_API vjit_status vjit_last_exception(vjit_vm* vm, vjit_value* result);

typedef enum vjit_container { VJIT_LIST, VJIT_TUPLE, VJIT_SET, VJIT_DICT } vjit_container;
/* For a dict, keys and values alternate and `count` is that of both. */
VJIT_API vjit_status vjit_new_container(vjit_vm* vm, vjit_container container, const vjit_value* items, size_t count,
                                        vjit_value* result);

/* `items` is one item, or a key and its value, valid during the visit. Any status but VJIT_OK ends the loop. */
typedef vjit_status (*vjit_visitor)(vjit_vm* vm, void* context, const vjit_value* items);
/* Visits the items of any iterable but a str, as one call under the limits. */
VJIT_API vjit_status vjit_for_each(vjit_vm* vm, vjit_value iterable, vjit_visitor visit, void* context);
VJIT_API vjit_status vjit_for_each_pair(vjit_vm* vm, vjit_value dict, vjit_visitor visit, void* context);

/* ---- Conversions ------------------------------------------------------------------------------------------------- */

/* What the host wants a value as, and the kind that it gets. */
typedef enum vjit_ctype {
  VJIT_ANY = 0, /* whatever it is, unconverted */
  VJIT_VOID,    /* the result of a direct function that has none */
  VJIT_BOOL,    /* VJIT_KIND_BOOL, from True or False only */
  VJIT_INT8,    /* VJIT_KIND_INT, from an int or what has __index__ */
  VJIT_INT16,
  VJIT_INT32,
  VJIT_INT64,
  VJIT_UINT8,
  VJIT_UINT16,
  VJIT_UINT32,
  VJIT_UINT64, /* VJIT_KIND_UINT */
  VJIT_FLOAT,  /* VJIT_KIND_FLOAT, from any real number */
  VJIT_DOUBLE,
  VJIT_STRING,   /* VJIT_KIND_STRING, from a str. A null byte follows the text */
  VJIT_BYTES,    /* VJIT_KIND_BYTES, from bytes or the like */
  VJIT_CALLABLE, /* VJIT_KIND_HANDLE */
  VJIT_OBJECT    /* VJIT_KIND_POINTER, from an instance of the host class `class_key` */
} vjit_ctype;

enum {
  VJIT_CONST = 1,    /* of objects, arrays and fields: read-only */
  VJIT_OPTIONAL = 2, /* None passes as VJIT_KIND_NONE. Such parameters at the end may be left out */
  /* An array of bools, numbers or objects: VJIT_KIND_POINTER, from a host array or an array.array with the same items,
   * in place. If it is also VJIT_CONST, numbers are copied from a list or a tuple too. */
  VJIT_ARRAY = 4
};

typedef struct vjit_type {
  vjit_ctype ctype;
  unsigned flags;
  const void* class_key;
} vjit_type;

/* The one rule by which script values become C values: a wrong type is a TypeError, a number that does not fit is an
 * OverflowError. What the result points to lasts as long as the handle `value`. This makes no new handle. */
VJIT_API vjit_status vjit_convert(vjit_vm* vm, vjit_value value, const vjit_type* type, vjit_value* result);
/* Shorthands for it. `size` may be null. */
VJIT_API vjit_status vjit_to_bool(vjit_vm* vm, vjit_value value, bool* result);
VJIT_API vjit_status vjit_to_int(vjit_vm* vm, vjit_value value, int64_t* result);
VJIT_API vjit_status vjit_to_double(vjit_vm* vm, vjit_value value, double* result);
VJIT_API vjit_status vjit_to_string(vjit_vm* vm, vjit_value value, const char** text, size_t* size);

/* ---- Host functions ---------------------------------------------------------------------------------------------- */

/* Receives one converted value for each parameter; they last until it returns. It may call back into the VM. It gives
 * VJIT_OK, after vjit_return unless the result is None. Any other status passes the latest failure on to the script. */
typedef vjit_status (*vjit_callback)(vjit_vm* vm, void* context, const vjit_value* arguments, size_t count);

/* Sets the result of the running callback. Text is copied at once. */
VJIT_API vjit_status vjit_return(vjit_vm* vm, vjit_value value);

/* These make the running host function raise once it returns. They never give VJIT_OK: `return vjit_raise(...)`.
 * `type` names a built-in exception; any other name gives a RuntimeError. */
VJIT_API vjit_status vjit_raise(vjit_vm* vm, const char* type, const char* message);
/* An exception object, or a class. */
VJIT_API vjit_status vjit_raise_value(vjit_vm* vm, vjit_value exception);
/* The very exception that `error` describes, with its traceback, if it is still the latest; else one like it. */
VJIT_API vjit_status vjit_raise_again(vjit_vm* vm, const vjit_error* error);
/* For a callback that converts an argument itself: puts the function and the parameter in front of the message of the
 * latest failure, if that is a TypeError, an OverflowError or a ValueError. */
VJIT_API vjit_status vjit_blame_argument(vjit_vm* vm, size_t index);

/* The first argument of a direct function. */
typedef struct vjit_closure {
  vjit_vm* vm;
  void* context;
} vjit_closure;

/* A direct function is the fast kind: compiled code calls it with its arguments in registers, as in
 *
 *   double distance(const vjit_closure* closure, double x, double y);
 *
 * Bools and integers of every width travel as int64_t (or uint64_t), VJIT_FLOAT and VJIT_DOUBLE as double, and objects
 * as void*. There may be eight doubles and five others. The result is a bool, a number or void. To fail, it calls
 * vjit_raise and returns anything. It may call back into the VM; from then on, calls to it cost a little more. */
typedef void (*vjit_direct)(void);
enum { VJIT_MOST_DIRECT_WORDS = 5, VJIT_MOST_DIRECT_DOUBLES = 8, VJIT_MOST_PARAMETERS = 16 };

typedef struct vjit_parameter {
  const char* name; /* for keywords and messages. Null makes it, and those before it, positional only */
  vjit_type type;
} vjit_parameter;

enum {
  VJIT_LEAF = 1,       /* it does not call back into the VM; an attempt gives VJIT_MISUSE */
  VJIT_VARIADIC = 2,   /* of a callback: further positional arguments follow as VJIT_ANY. It takes no keywords */
  VJIT_STATIC = 4,     /* of a method: it has no `self` */
  VJIT_CONSTRUCTOR = 8 /* of a method: a callback without `self` that returns a new object from vjit_wrap */
};

/* The VM copies what it needs of this. */
typedef struct vjit_function {
  const char* name;
  const vjit_parameter* parameters;
  size_t parameter_count;
  vjit_callback callback; /* either this, */
  vjit_direct direct;     /* or this, cast, */
  vjit_ctype result;      /* with its result */
  unsigned flags;
  void* context;
  vjit_destructor destroy;
} vjit_function;

VJIT_API vjit_status vjit_new_function(vjit_vm* vm, const vjit_function* function, vjit_value* result);

/* ---- Modules ----------------------------------------------------------------------------------------------------- */

/* The module of that name in sys.modules, which is made, with its packages, if there is none. */
VJIT_API vjit_status vjit_module(vjit_vm* vm, const char* name, vjit_value* result);
/* Puts a function in a module, under its name. */
VJIT_API vjit_status vjit_define(vjit_vm* vm, vjit_value module, const vjit_function* function);
/* Imports a module as a script would, and gives the one that the whole dotted name stands for. */
VJIT_API vjit_status vjit_import(vjit_vm* vm, const char* name, vjit_value* result);
/* Adds a folder to sys.path. It needs VJIT_GRANT_DISK_IMPORTS. */
VJIT_API vjit_status vjit_add_import_folder(vjit_vm* vm, const char* folder);
/* The loader is asked for each module that is found nowhere else. Its one argument is the dotted name, as a string,
 * and it returns the source, or None. Any module that it gives may have submodules; relative imports take the
 * top-level ones for packages, and the rest for plain modules. Null removes it. */
VJIT_API vjit_status vjit_set_loader(vjit_vm* vm, vjit_callback loader, void* context, vjit_destructor destroy);

/* ---- Host classes, objects and arrays ---------------------------------------------------------------------------- */

typedef struct vjit_class {
  const void* key; /* stands for the class in this interface: the address of any static variable */
  const char* name;
  size_t size;          /* of one object: the stride of arrays, and the bound for fields */
  const void* base_key; /* null, or a class that is already defined, */
  size_t base_offset;   /* and where in the object it lies */
} vjit_class;

/* Scripts may subclass it, and can create instances once it has a constructor. */
VJIT_API vjit_status vjit_define_class(vjit_vm* vm, vjit_value module, const vjit_class* type, vjit_value* result);
/* The first parameter of an ordinary method is `self`. Special methods such as __add__ work. Methods of one name are
 * overloads: the first that accepts the arguments is called. */
VJIT_API vjit_status vjit_add_method(vjit_vm* vm, const void* class_key, const vjit_function* method);

/* An attribute. A bool, a number or an embedded object at an offset is read and written in place, inline in compiled
 * code. A getter (self) or a setter (self, value) takes over its half. With a getter alone it is read-only. */
typedef struct vjit_field {
  const char* name;
  vjit_type type;
  size_t offset;
  const vjit_function* getter;
  const vjit_function* setter;
} vjit_field;
VJIT_API vjit_status vjit_add_field(vjit_vm* vm, const void* class_key, const vjit_field* field);

/* Host memory for scripts to use in place: one object or, with VJIT_ARRAY, `count` items.
 *
 * With `destroy` the VM owns it, or a share of it. Without, it is borrowed, and the host must revoke it before it goes.
 * Once it is revoked, each use by a script raises ReferenceError. */
typedef struct vjit_memory {
  vjit_type type;
  void* address;
  size_t count;
  void* owner; /* what `destroy` receives; null for `address` */
  vjit_destructor destroy;
  vjit_value parent; /* None, or a host object that this is part of: it is kept alive, and revoking it revokes this */
  bool is_scoped;    /* revoke it when the handle that vjit_wrap gives is released */
} vjit_memory;
VJIT_API vjit_status vjit_wrap(vjit_vm* vm, const vjit_memory* memory, vjit_value* result);

/* Revokes a host object or array, and the items and embedded objects that scripts took from it. */
VJIT_API vjit_status vjit_revoke(vjit_vm* vm, vjit_value object);
/* Revokes all that was borrowed at exactly this address, other than what is scoped. */
VJIT_API vjit_status vjit_revoke_address(vjit_vm* vm, const void* address);
/* The `owner` of a host object, if its destructor is `destroy`; else null. This is how to get a share back. */
VJIT_API void* vjit_owner_of(vjit_vm* vm, vjit_value object, vjit_destructor destroy);
/* In a callback: a handle to an argument as it was before conversion. */
VJIT_API vjit_status vjit_argument(vjit_vm* vm, size_t index, vjit_value* result);

/* ---- Profiling --------------------------------------------------------------------------------------------------- */

enum {
  /* Samples the thread that starts it, while that is in a call. Until the profile stops, SIGPROF has a handler of
   * vjit's, which passes on the signals that are not its own. No other function here touches signals. */
  VJIT_TOOL_SAMPLER = 1,
  VJIT_TOOL_REPORT = 2,     /* the sampler, and all else that VJIT_PROFILE_HTML shows */
  VJIT_TOOL_LOG = 4,        /* a line on the VM's error stream for each trace, abort and invalidation */
  VJIT_TOOL_PERF_MAP = 8,   /* names compiled code in /tmp/perf-PID.map */
  VJIT_TOOL_GDB_FRAMES = 16 /* names it to gdb */
};

/* Both only between calls. Starting forgets any earlier profile, and has all code compiled afresh. */
VJIT_API vjit_status vjit_start_profile(vjit_vm* vm, unsigned tools);
VJIT_API vjit_status vjit_stop_profile(vjit_vm* vm);

typedef enum vjit_profile_format {
  VJIT_PROFILE_TABLE = 0, /* as --profile prints */
  VJIT_PROFILE_FOLDED,    /* stacks, for flame graphs */
  VJIT_PROFILE_HTML,      /* as --jit-report writes */
  VJIT_PROFILE_LOG        /* the first 5000 lines of the log */
} vjit_profile_format;
/* The running or the latest profile; null if there is none. Valid until the next call of this with the same VM. */
VJIT_API const char* vjit_profile_text(vjit_vm* vm, vjit_profile_format format);

/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
}
#endif

#endif
