// Failures that a user is told about in one sentence.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace souk {

/// Who is to blame. The values are the command's exit statuses.
enum class Fault : std::uint8_t { operation = 1, input = 2, unreachable = 3 };

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& sentence) : std::runtime_error(sentence), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// Bytes that do not hold the value they were expected to.
class DecodeError : public Error {
 public:
  explicit DecodeError(const std::string& sentence) : Error(Fault::operation, sentence) {}
};

std::string errno_text(int number);

/// Throws "`action`: " and the text of errno.
[[noreturn]] void throw_errno(const std::string& action);

}  // namespace souk
