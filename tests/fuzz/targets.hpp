// The fuzz targets: each feeds any bytes to a decoder or parser, and checks a property of the result.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "platform/core/error.hpp"
#include "platform/core/fields.hpp"

namespace souk::fuzz {

struct Target {
  std::string_view name;
  /// Returns whether the input was accepted. Any exception is a bug.
  bool (*check)(std::string_view input);
  /// Inputs that are accepted, for mutation to start from.
  std::vector<Bytes> seeds;
};

Target packet_target();
Target message_target();
std::vector<Target> state_targets();
std::vector<Target> text_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> targets{packet_target(), message_target()};
  for (const auto& group : {state_targets(), text_targets()}) {
    targets.insert(targets.end(), group.begin(), group.end());
  }
  return targets;
}

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("this does not hold: ") + property);
}

/// Nothing if the input is refused in the proper way, which is by throwing `Refused`.
template <class Refused = Error, class Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> try {
  return parse();
} catch (const Refused&) {
  return std::nullopt;
}

}  // namespace souk::fuzz
