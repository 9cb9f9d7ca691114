// Ending a call from the host in a way that the script cannot catch.
//
// A stop unwinds as an exception does, but no handler is entered, and every poll fails until the call has returned.
#pragma once

#include "runtime/vm.h"

namespace viper {

// Makes the running call stop. If it already is stopping, raises that stop again.
Failure raise_stop(Vm& vm, Stop reason);
// Whether this is the exception of the stop that is under way.
bool is_stop(Vm& vm, const Exception* exception);
// For when the stopped call has returned to the host.
void end_stop(Vm& vm);
// Drops the failure of work that the script did not ask for. A stop or a Ctrl-C comes back at the next poll.
void abandon_attempt(Vm& vm);

// Safe from any thread and from a signal handler. Nothing happens unless that call is still running.
void request_stop(Execution& execution, Stop reason, std::uint64_t call_number);

// Sleeps for at most that long. Returns early for a signal, or when `poll` has something to do.
void wait_for_poll(Vm& vm, std::int64_t nanoseconds);

}  // namespace viper
