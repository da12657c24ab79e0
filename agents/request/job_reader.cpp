#include "agents/request/job_reader.hpp"

#include <fmt/format.h>

#include <limits>

#include "agents/protocol/guest_protocol.hpp"

namespace souk {
namespace {

constexpr ScanLimit task_page{.rows = 2048, .bytes = 512 << 10};
constexpr std::size_t listing_size = 8192;
constexpr std::size_t line_bytes_in_listing = 4 << 20;
constexpr std::size_t log_page_bytes = 1 << 20;
constexpr std::uint64_t still_growing = std::numeric_limits<std::int64_t>::max();

}  // namespace

TaskResult JobReader::idle(std::uint32_t attempts, const Usage& usage) const {
  if (!state_.doom.empty())
    return {State::failed, {}, attempts, {.reason = Reason::dependency, .detail = state_.doom}};
  return {.state = state_.cancelled ? State::cancelled : State::queued, .attempts = attempts, .usage = usage};
}

std::vector<TaskCounts> JobReader::count_by_step() const {
  std::vector<TaskCounts> counts;
  const auto of = [](TaskCounts& tasks, State state) -> std::uint64_t& {
    return *std::array{&tasks.queued, &tasks.running, &tasks.done, &tasks.failed, &tasks.cancelled}.at(
        static_cast<std::size_t>(state));
  };
  for (const Step& step : steps_.all())
    of(counts.emplace_back(TaskCounts{step.spec.numbers.size()}), idle().state) = step.spec.numbers.size();
  for (TaskIndex from = 0; from < state_.total && steps_.is_workflow();) {
    const Page page = read_page(from, state_.total);
    for (const auto& [index, task] : page.tasks) {
      --of(counts[steps_.position_of(index)], idle().state);
      ++of(counts[steps_.position_of(index)], task.result.state);
    }
    from = page.end;
  }
  return counts;
}

Spec JobReader::describe() const {
  Spec answer{spec_, {}, steps_.all(), count_by_step()};
  records_.for_each<Posting>(job_tables::postings, [&](const Posting& posting) {
    if (posting.tasks.empty()) return;
    answer.placed[posting.node].first += posting.running.size();
    answer.placed[posting.node].second += posting.tasks.size() - posting.running.size();
  });
  return answer;
}

/// A commit may land between two of these reads, so they go in the order in which a task passes the tables.
JobReader::Page JobReader::read_page(TaskIndex from, TaskIndex until) const {
  Page page{.end = until};
  const auto scan = [&](Table table) {
    std::vector<Row> rows =
        records_.store().scan({records_.key(table, {from}), records_.key(table, {page.end})}, task_page);
    std::size_t bytes = 0;
    for (const Row& row : rows) bytes += row.value.size();
    if (rows.size() == task_page.rows || bytes >= task_page.bytes)
      page.end = parts_of_key(rows.back().key).front() + 1;
    return rows;
  };
  std::vector<Posting> postings;
  records_.for_each<Posting>(job_tables::postings,
                             [&](Posting posting) { postings.push_back(std::move(posting)); });
  for (const Row& row : scan(job_tables::histories)) {
    auto history = unpack<History>(row.value);
    page.tasks[parts_of_key(row.key).front()] = {idle(history.attempts, history.usage),
                                                 std::move(history.output)};
  }
  for (const Posting& posting : postings) {
    for (auto run = posting.running.lower_bound(from); run != posting.running.end(); ++run) {
      Task& task = page.tasks[run->first];
      task.result.state = posting.lapsed ? idle().state : State::running;
      task.result.node = posting.node;
      if (!posting.lapsed && posting.paused.contains(run->first))
        task.result.cause.detail =
            posting.owner_first ? "paused for the node's owner" : "paused for other bidders";
      task.result.usage.started = task.result.usage.started.value_or(run->second);
      ++task.result.attempts;
      task.output.extend({posting.epoch, {still_growing, still_growing}});
    }
  }
  for (const Row& row : scan(job_tables::results)) {
    auto record = unpack<ResultRecord>(row.value);
    const TaskIndex index = parts_of_key(row.key).front();
    if (record.round < state_.round && record.result.state != State::done) {
      page.tasks.try_emplace(index, Task{idle(record.result.attempts)});
      continue;
    }
    if (record.exporting)
      record.result = {State::running, record.result.node, record.result.attempts, {}, record.result.usage};
    page.tasks[index] = {std::move(record.result), std::move(record.output), !record.exporting};
  }
  page.tasks.erase(page.tasks.lower_bound(page.end), page.tasks.end());
  return page;
}

TaskList JobReader::list(const ListTasks& question) const {
  const bool lists_idle = !question.only || question.only == idle().state;
  Page page = read_page(question.from,
                        lists_idle ? std::min(state_.total, question.from + listing_size) : state_.total);
  for (TaskIndex index = question.from; lists_idle && index < page.end; ++index) {
    page.tasks.try_emplace(index, Task{idle()});
  }
  TaskList answer;
  RangeSet listed;
  for (auto& [index, task] : page.tasks) {
    if (question.only.value_or(task.result.state) != task.result.state) continue;
    if (answer.tasks.size() * state_.longest_line > line_bytes_in_listing) {
      page.end = index;
      break;
    }
    listed.insert(index);
    if (!task.result.roaming && runs_agent(steps_.spec_of(index).recipe)) task.result.roaming.emplace();
    answer.tasks.emplace_back(spec_.numbers.number_of(index), std::move(task.result));
  }
  if (spec_.has_lines || steps_.is_workflow()) {
    std::map<TaskIndex, Bytes> lines = steps_.lines_of(records_, listed);
    listed.for_each(
        [&](TaskIndex task) { answer.labels.push_back(label_of(spec_, steps_.all(), task, lines[task])); });
  }
  if (page.end < state_.total) answer.next = page.end;
  return answer;
}

bool JobReader::read_task(TaskIndex index, const Output& output, const ReadLogs& question,
                          LogPage& page) const {
  for (const Stream stream : {Stream::out, Stream::err}) {
    if (!question.streams[stream]) continue;
    Bytes& data = page.data[stream];
    std::uint64_t& offset = page.cursor.offsets[stream];
    std::uint64_t passed = 0;
    for (const Segment& segment : output.segments) {
      const std::size_t before = data.size();
      read_output(records_, index, segment.epoch, stream, {offset - passed, segment.sizes[stream]},
                  log_page_bytes, data);
      offset += data.size() - before;
      const bool is_read = offset - passed >= segment.sizes[stream];
      if (!is_read && data.size() > before) return false;
      passed += is_read ? segment.sizes[stream] : offset - passed;
    }
    const std::string_view tail = output.tails[stream];
    const std::string_view unread = tail.substr(std::min<std::uint64_t>(offset - passed, tail.size()));
    data += unread;
    offset += unread.size();
  }
  return true;
}

LogPage JobReader::read(const ReadLogs& question) const {
  Range wanted{question.cursor.task, state_.total};
  if (question.only) {
    const std::optional<TaskIndex> index = spec_.numbers.index_of(*question.only);
    if (!index)
      throw Error(Fault::input, fmt::format("the job has no task {}; see `souk tasks`", *question.only));
    wanted = {std::max(*index, wanted.begin), *index + 1};
  }
  const bool waits = question.follow && !state_.finished;
  LogPage answer{.cursor = question.cursor};
  LogCursor& cursor = answer.cursor;
  cursor.task = wanted.begin;
  const Page page = read_page(wanted.begin, wanted.end);
  for (const auto& [index, task] : page.tasks) {
    if (index != cursor.task && waits) return answer;
    if (index != cursor.task) cursor = {index};
    const Epoch attempt = task.output.segments.empty() ? cursor.attempt : task.output.segments.front().epoch;
    if (attempt != cursor.attempt) {
      if (cursor.offsets != PerStream<std::uint64_t>()) answer.restarted = spec_.numbers.number_of(index);
      cursor = {index, attempt};
    }
    if (!read_task(index, task.output, question, answer) || (waits && !task.is_final)) return answer;
    cursor = {index + 1};
    if (answer.data.out.size() + answer.data.err.size() >= log_page_bytes) return answer;
  }
  if (!waits && cursor.task < page.end) cursor = {page.end};
  answer.at_end = cursor.task >= wanted.end;
  return answer;
}

}  // namespace souk
