// Source files in the encodings and line endings that editors produce.
#include "interp/syntax/source.h"

#include <doctest/doctest.h>

namespace viper::syntax {
namespace {

using namespace std::string_view_literals;

std::string decoded(std::string_view bytes) {
  const DecodedSource source = decode_source(bytes);
  return source.error ? std::to_string(source.error->line) + ": " + source.error->message : source.text;
}

TEST_CASE("source: byte order marks and carriage returns disappear") {
  CHECK(decoded("\xEF\xBB\xBFx\r\ny\rz") == "x\ny\nz");
  CHECK(decoded("").empty());
}

TEST_CASE("source: a coding comment counts on the first two lines") {
  CHECK(decoded("# -*- coding: Latin_1 -*-\n'\xE9'").ends_with("'é'"));
  CHECK(decoded("#!/usr/bin/env vjit\r\n# vim: fileencoding=cp1252\r\n'\x80'").ends_with("'€'"));
  CHECK(decoded("\n\n# coding: latin-1\n'\xE9'").starts_with("4: source is not valid UTF-8 (byte 0xe9)"));
  CHECK(decoded("x = 1\n# coding: latin-1\n'\xE9'").starts_with("3: source is not valid UTF-8"));
}

TEST_CASE("source: an error names the encoding") {
  CHECK(decoded("\xFF\xFEx\0"sv).starts_with("1: source is encoded as UTF-16"));
  CHECK(decoded("\0x\0="sv).starts_with("1: source is encoded as UTF-16"));
  CHECK(decoded("\xFF\xFE\0\0x\0\0\0"sv).starts_with("1: source is encoded as UTF-32"));
  CHECK(decoded("# coding: big5\n").starts_with("1: source encoding 'big5' is not supported"));
  CHECK(decoded("# coding: ascii\n'é'").starts_with("2: source is not valid ascii"));
  CHECK(decoded("# coding: cp1252\n'\x81'").starts_with("2: source is not valid cp1252"));
  CHECK(decoded("'\xED\xA0\x80'").starts_with("1: source is not valid UTF-8"));
  CHECK(decoded("\xEF\xBB\xBF# coding: latin-1\n") == "1: encoding problem: latin-1 with BOM");
}

}  // namespace
}  // namespace viper::syntax
