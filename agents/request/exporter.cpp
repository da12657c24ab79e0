#include "agents/request/exporter.hpp"

#include "agents/job/limits.hpp"

namespace souk {
namespace {

/// A token also names the file's draft, which a former home that is still writing must not share.
std::uint64_t token_for(const Context& context, TaskIndex task, Stream stream) {
  return (context.hops() * limits::tasks_in_job + task) * 2 + (stream == Stream::err ? 1 : 0);
}

void append(FileExport& file, const Records& records, TaskIndex task, const Output& output, Stream stream) {
  for (const Segment& segment : output.segments) {
    const std::uint64_t size = segment.sizes[stream];
    if (size > 0) file.parts.push_back({output_keys(records, task, segment.epoch, stream, {0, size})});
    file.size += size;
  }
  file.parts.push_back({.tail = output.tails[stream]});
  file.size += output.tails[stream].size();
}

}  // namespace

void Exporter::add(TaskIndex task, ResultRecord record) {
  pending_[task] = {std::move(record)};
  unordered_.insert(task);
}

void Exporter::flush(Context& context) {
  if (unordered_.empty()) return;
  const Records records = context.records();
  std::map<TaskIndex, Bytes> lines = steps_.lines_of(records, unordered_);
  const JobSpec& job = steps_.job();
  ExportFiles order{.umask = job.recipe.umask,
                    .persona = persona_of(context.roster(), job.account()),
                    .directory = job.directory.path};
  std::exchange(unordered_, {}).for_each([&](TaskIndex task) {
    Pending& pending = pending_.at(task);
    for (const Stream stream : {Stream::out, Stream::err}) {
      const JobSpec& step = steps_.spec_of(task);
      const std::string& pattern = step.output_paths[stream];
      if (pattern.empty()) continue;
      std::string path = fill_in(pattern, steps_.number_of(task), lines[task], step.recipe.columns);
      if (!path.starts_with('/')) path.insert(0, job.directory.path + '/');
      if (pending.files == 0 || order.files.back().path != path) {
        order.files.push_back({token_for(context, task, stream), std::move(path)});
        ++pending.files;
      }
      append(order.files.back(), records, task, pending.record.output, stream);
    }
  });
  context.send(context.local(kinds::files), order);
}

Exporter::Finished Exporter::take(const Context& context, const FilesExported& answer) {
  Finished finished;
  for (const auto& [token, problem] : answer.problems) {
    const auto entry = pending_.find(token / 2 - context.hops() * limits::tasks_in_job);
    if (entry == pending_.end()) continue;
    if (!problem.empty()) entry->second.record.result.fail_for_output(problem);
    if (--entry->second.files > 0) continue;
    finished.emplace_back(entry->first, std::move(entry->second.record));
    pending_.erase(entry);
  }
  return finished;
}

}  // namespace souk
