// The people of a trial: they submit, cancel, retry and forget jobs, and in the end read what came of them.
#pragma once

#include "tools/sim/faults/auditor.hpp"
#include "tools/sim/faults/mischief.hpp"

namespace souk::sim {

class Users {
 public:
  Users(Site& site, Mischief& mischief, std::deque<PlannedJob>& jobs, WorldTime until);

  /// Asks as a client would, starting from where each job was submitted. Throws BrokenPromise.
  void check_results(Auditor& auditor);

 private:
  void submit(PlannedJob& job);
  void meddle(PlannedJob& job);
  template <class Answer, class Question>
  Answer ask(const StoredJob& job, const Question& question);
  void check_job(const StoredJob& job, const Auditor& auditor);
  void check_task(const StoredJob& job, std::uint64_t number, const TaskResult& task, std::uint64_t starts);

  Site& site_;
  Mischief& mischief_;
  std::deque<PlannedJob>& jobs_;
};

}  // namespace souk::sim
