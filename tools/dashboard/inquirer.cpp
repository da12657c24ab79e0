#include "tools/dashboard/inquirer.hpp"

#include <algorithm>

namespace souk::dashboard {
namespace {

constexpr std::size_t max_answers_kept = 64;

Error too_slow() { return {Fault::unreachable, "the grid did not answer in time"}; }

}  // namespace

Inquirer::Inquirer(const StateDirectory& directory, Duration patience)
    : patience_(patience), connection_(directory) {
  connection_.while_waiting([this] {
    // The connection would go round by another node, which would list its own jobs in place of this one's.
    if (connection_.login() == nullptr && !connection_.has_own_node())
      throw Error(Fault::unreachable, "your node has stopped; start it with `souk up`");
    if (HostClock().now() > give_up_at_) throw too_slow();
  });
}

void Inquirer::borrow(const std::function<void(Connection&)>& use) {
  const std::unique_lock lock(mutex_, patience_);
  if (!lock) throw too_slow();
  give_up_at_ = HostClock().now() + patience_;
  use(connection_);
}

std::string Inquirer::ask(const std::string& subject, Duration most_rest,
                          const std::function<Json(Connection&)>& fetch) {
  std::string answer;
  borrow([&](Connection& connection) {
    if (answers_.size() >= max_answers_kept && !answers_.contains(subject))
      answers_.erase(
          std::ranges::min_element(answers_, {}, [](const auto& kept) { return kept.second.fetched_at(); }));
    answer = answers_[subject].get(most_rest, [&] { return dump(fetch(connection)); });
  });
  return answer;
}

}  // namespace souk::dashboard
