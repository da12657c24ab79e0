// Has the output of finished tasks written to the files that --stdout and --stderr name.
#pragma once

#include "agents/request/job_records.hpp"
#include "platform/files/files_protocol.hpp"

namespace souk {

class Exporter {
 public:
  using Finished = std::vector<std::pair<TaskIndex, ResultRecord>>;

  explicit Exporter(const JobSpec& spec) : spec_(spec) {}

  void add(TaskIndex task, ResultRecord record);
  /// Orders the files of the tasks added since the last call.
  void flush(Context& context);
  /// The tasks whose files are now all dealt with. One that had succeeded has failed if a file could not be
  /// written.
  Finished take(const Context& context, const FilesExported& answer);
  bool is_backed_up() const { return pending_.size() >= max_pending; }

 private:
  static constexpr std::size_t max_pending = 4096;
  struct Pending {
    ResultRecord record;
    std::size_t files = 0;
  };

  const JobSpec& spec_;
  std::map<TaskIndex, Pending> pending_;
  RangeSet unordered_;
};

}  // namespace souk
