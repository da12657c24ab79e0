// Puts the page's questions to the grid, one at a time. However many pages are open, they share its answers.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "tools/cli/json_output.hpp"
#include "tools/dashboard/paced.hpp"

namespace souk::dashboard {

class Inquirer {
 public:
  /// It gives a question up after `patience`. Throws Error, as do the others.
  Inquirer(const StateDirectory& directory, Duration patience);

  void borrow(const std::function<void(Connection&)>& use);
  /// The JSON text of what `fetch` gives or, for a while, gave.
  std::string ask(const std::string& subject, Duration most_rest,
                  const std::function<Json(Connection&)>& fetch);

 private:
  const Duration patience_;
  std::timed_mutex mutex_;
  Connection connection_;
  Instant give_up_at_ = never;
  std::map<std::string, Paced<std::string>> answers_;
};

}  // namespace souk::dashboard
