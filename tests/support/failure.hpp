// Catches the sentence that a user would be shown.
#pragma once

#include <functional>

#include "platform/core/error.hpp"

namespace souk::test {

/// Empty if the action throws no Error.
inline std::string failure_of(const std::function<void()>& action) try {
  action();
  return {};
} catch (const Error& error) {
  return error.what();
}

inline bool mentions(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

}  // namespace souk::test
