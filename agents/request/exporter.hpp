// Has the output of finished tasks written to the files that --stdout and --stderr name.
#pragma once

#include "agents/request/steps.hpp"
#include "platform/files/files_protocol.hpp"

namespace souk {

class Exporter {
 public:
  using Finished = std::vector<std::pair<TaskIndex, ResultRecord>>;

  explicit Exporter(const Steps& steps) : steps_(steps) {}

  void add(TaskIndex task, ResultRecord record);
  /// Orders the files of the tasks added since the last call.
  void flush(Context& context);
  /// The tasks whose files are now all dealt with. One that had succeeded has failed if a file could not be
  /// written.
  Finished take(const Context& context, const FilesExported& answer);
  std::size_t size() const { return pending_.size(); }

 private:
  struct Pending {
    ResultRecord record;
    std::size_t files = 0;
  };

  const Steps& steps_;
  std::map<TaskIndex, Pending> pending_;
  RangeSet unordered_;
};

}  // namespace souk
