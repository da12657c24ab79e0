// The one field list of a type, which drives both MessagePack and Boost archives.
#pragma once

#include <string>

namespace souk {

/// Arbitrary bytes, as opposed to text.
using Bytes = std::string;

}  // namespace souk

/// Fields are stored by position: add new ones at the end, and never remove or reorder one.
#define SOUK_FIELDS(...)                       \
  template <class Visitor>                     \
  void visit_fields(Visitor&& visitor) {       \
    visitor(__VA_ARGS__);                      \
  }                                            \
  template <class Visitor>                     \
  void visit_fields(Visitor&& visitor) const { \
    visitor(__VA_ARGS__);                      \
  }
