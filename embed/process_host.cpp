// The Host that writes to the process's own standard output and standard error.

#include "embed/process_host.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace viper {
namespace {

// Leaves in `bytes` what could not be written. A signal ends the attempt, so that Ctrl-C gets past a full pipe.
int write_all(int descriptor, std::string_view& bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
      continue;
    }
    pollfd request{.fd = descriptor, .events = POLLOUT};
    if (errno != EAGAIN || ::poll(&request, 1, -1) < 0) return errno;
  }
  return 0;
}

}  // namespace

ProcessHost::ProcessHost() : is_terminal_(isatty(STDOUT_FILENO) == 1) {}

int ProcessHost::write(Stream stream, std::string_view bytes) {
  if (stream == Stream::error) {
    flush(Stream::output);
    return write_all(STDERR_FILENO, bytes);
  }
  pending_ += bytes;
  const bool is_due = pending_.size() >= capacity_ || (is_terminal_ && bytes.find_first_of("\r\n") != bytes.npos);
  return is_due ? flush(stream) : 0;
}

int ProcessHost::flush(Stream stream) {
  if (stream == Stream::error) return 0;
  std::string_view rest = pending_;
  const int error_number = write_all(STDOUT_FILENO, rest);
  reader_has_left_ |= error_number == EPIPE;
  pending_.erase(0, error_number == EINTR ? pending_.size() - rest.size() : pending_.size());
  return error_number;
}

}  // namespace viper
