// Reads source files, from the disk or from the library inside the binary.

#include "runtime/source_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include <cerrno>

#include "runtime/modules/embedded_sources.h"
#include "runtime/modules/sys.h"

namespace viper {
namespace {

constexpr off_t largest_quoted_file = off_t{8} << 20;

std::string_view nth_line(std::string_view text, int line) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (; line > 1; --line) {
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  return line == 1 ? text.substr(0, text.find_first_of("\r\n")) : std::string_view();
}

// A file that compiled though it is not UTF-8 has a coding line, and that nearly always names Latin-1.
std::string as_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto* start = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(start, static_cast<utf8proc_ssize_t>(bytes.size()), &code_point);
    utf8proc_uint8_t encoded[4];
    const utf8proc_ssize_t encoded_length = utf8proc_encode_char(length > 0 ? code_point : *start, encoded);
    text.append(reinterpret_cast<const char*>(encoded), static_cast<std::size_t>(encoded_length));
    bytes.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  }
  return text;
}

}  // namespace

int read_descriptor(int descriptor, std::string& contents) {
  char chunk[16384];
  while (true) {
    const ssize_t count = read(descriptor, chunk, sizeof chunk);
    if (count <= 0) return count == 0 ? 0 : errno;
    contents.append(chunk, static_cast<std::size_t>(count));
    // No source holds a null byte, and the compiler says so. Stopping here keeps /dev/zero from filling the memory.
    if (std::string_view(chunk, static_cast<std::size_t>(count)).find('\0') != std::string_view::npos) return 0;
  }
}

int read_file(const std::string& path, std::string& contents) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error_number = read_descriptor(descriptor, contents);
  close(descriptor);
  return error_number;
}

std::string source_line(const Grants& grants, const std::string& filename, int line) {
  if (filename.starts_with(library_folder)) {
    const std::string path = "modules" + filename.substr(library_folder.size());
    for (const EmbeddedSource& source : embedded_sources())
      if (source.path == path) return std::string(nth_line(source.text, line));
  }
  if (!grants.files) return {};
  // A pipe or a terminal cannot be read again.
  struct stat status{};
  std::string contents;
  if (stat(filename.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > largest_quoted_file ||
      read_file(filename, contents) != 0)
    return {};
  return as_utf8(nth_line(contents, line));
}

}  // namespace viper
