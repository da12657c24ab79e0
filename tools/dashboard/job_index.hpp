// The account's jobs, a page at a time.
#pragma once

#include "tools/dashboard/inquirer.hpp"

namespace souk::dashboard {

class JobIndex {
 public:
  struct Filter {
    /// A state's name, "open" for the unfinished, or empty for all.
    std::string state;
    /// A part of the name, or the whole id.
    std::string text;
    std::uint64_t page = 0;
  };
  struct Totals {
    std::map<std::string, std::uint64_t> jobs_by_state;
    std::uint64_t queued_tasks = 0;
    std::uint64_t running_tasks = 0;
  };

  explicit JobIndex(Inquirer& inquirer) : inquirer_(inquirer) {}

  /// Running jobs come first and queued ones next, the newest first. Both throw Error.
  Json page(const Filter& filter);
  Totals totals();

 private:
  struct Listing {
    std::vector<JobStatus> jobs;
    Totals totals;
    std::vector<std::string> warnings;
  };

  const Listing& listing(Connection& connection);

  Inquirer& inquirer_;
  /// These two are touched only while the connection is borrowed.
  Paced<Listing> listing_;
  std::int64_t jobs_last_found_ = 0;
};

}  // namespace souk::dashboard
