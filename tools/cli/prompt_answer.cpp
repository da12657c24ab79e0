#include "tools/cli/prompt_answer.hpp"

#include <unistd.h>

#include <future>

#include "platform/core/descriptor.hpp"

namespace souk {

void answer_within(Duration limit, const std::function<std::string()>& answer, const std::string& fallback) {
  std::future<std::string> coming = std::async(std::launch::async, [&] {
    try {
      return answer();
    } catch (const std::exception&) {
      return fallback;
    }
  });
  const bool is_in_time = coming.wait_for(limit) == std::future_status::ready;
  // Not by returning, which would wait for the thread.
  _exit(write_all(STDOUT_FILENO, is_in_time ? coming.get() : fallback) ? 0 : 1);
}

}  // namespace souk
