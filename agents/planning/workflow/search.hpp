// Looks for a good plan for a small workflow, a little at a time. It draws up plans by several recipes,
// rehearses each with a copy of the dispatcher on the testbed, and then varies the best.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agents/planning/workflow/partitioner.hpp"
#include "agents/planning/workflow/testbed.hpp"
#include "agents/planning/workflow/variation.hpp"

namespace souk::planning {

class Search {
 public:
  /// Whether the workflow is small enough, and its predictions are more than guesses.
  static bool suits(const Scene& scene);

  /// It ends after about `most_steps`, or sooner if the workflow is too short to repay them.
  Search(const Dispatcher& workflow, std::uint64_t most_steps);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  bool is_finished() const { return best_.plan && spent_ >= budget_; }
  /// Does the next small piece of work, and returns how many steps that was.
  std::uint64_t step();
  std::shared_ptr<const Plan> best() const { return best_.plan; }

 private:
  struct Trial {
    std::shared_ptr<const Plan> plan;
    std::size_t recipe = 0;
    Seconds makespan = forever;
    double bytes = 0;
    Seconds strain = 0;
  };

  std::uint64_t work();
  std::uint64_t begin_rehearsal(Plan plan);
  void judge();
  bool is_worth_varying(const Trial& trial) const;
  double cost(const Trial& trial, bool limits_delay) const;

  Dispatcher start_;
  std::vector<Recipe> recipes_;
  std::size_t recipes_tried_ = 0;
  std::optional<Partitioner> partitioner_;
  std::shared_ptr<const Plan> rehearsed_;
  Dispatcher actor_;
  std::optional<Testbed> testbed_;
  Variation variation_;
  /// The plan that is varied. It may be a little worse than the best.
  Trial current_;
  Trial best_;
  Seconds shortest_ = forever;
  std::uint64_t budget_;
  std::uint64_t spent_ = 0;
};

}  // namespace souk::planning
