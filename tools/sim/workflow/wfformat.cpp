#include "tools/sim/workflow/wfformat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "platform/core/error.hpp"
#include "tools/sim/workflow/order.hpp"

namespace souk::sim {
namespace {

using namespace planning;
using nlohmann::json;

constexpr double most_seconds = 1e9;
constexpr double most_bytes = 1e15;

/// In quotes, with control characters spelled out.
std::string in_quotes(const std::string& id) { return json(id).dump(); }

void sort_uniquely(std::vector<TaskIndex>& tasks) {
  std::ranges::sort(tasks);
  tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
}

class Reader {
 public:
  explicit Reader(std::string file) : file_(std::move(file)) {}

  Instance read(std::string_view text) {
    const json root = parse(text);
    const json& workflow = member(root, "workflow", "the document");
    const json& specification = member(workflow, "specification", "workflow");
    const json& tasks = member(specification, "tasks", "workflow.specification");
    if (!tasks.is_array() || tasks.empty())
      refuse("workflow.specification.tasks must list at least one task");
    for (const json& file : list(specification, "files")) read_file(file);
    for (const json& task : tasks) read_task(task);
    for (TaskIndex task = 0; task < tasks.size(); ++task) read_relatives(task, tasks[task]);
    for (DagTask& task : instance_.dag.tasks) sort_uniquely(task.needs);
    for (TaskIndex task = 0; task < tasks.size(); ++task) read_inputs(task, tasks[task]);
    for (DagFile& file : instance_.dag.files) sort_uniquely(file.consumers);
    read_run_times(member(workflow, "execution", "workflow"));
    refuse_cycles();
    return std::move(instance_);
  }

 private:
  struct File {
    std::uint64_t bytes = 0;
    /// One for each task that writes it, since recorded runs do reuse names.
    std::vector<FileIndex> versions;
  };

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(Fault::input, fmt::format("{}: {}; give a WfFormat 1.5 instance", file_, cause));
  }

  json parse(std::string_view text) const try {
    return json::parse(text);
  } catch (const json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    refuse(fmt::format("line {} is not valid JSON", 1 + std::ranges::count(before, '\n')));
  } catch (const json::out_of_range&) {
    refuse("a number is too large");
  }

  const json& member(const json& object, const char* key, const std::string& owner) const {
    if (!object.contains(key)) refuse(fmt::format("{} has no \"{}\"", owner, key));
    return object[key];
  }

  /// A list that is left out is empty.
  const json& list(const json& object, const char* key) const {
    static const json empty = json::array();
    if (!object.contains(key)) return empty;
    if (!object[key].is_array()) refuse(fmt::format("\"{}\" must be a list", key));
    return object[key];
  }

  std::string id(const json& value) const {
    if (!value.is_string()) refuse(fmt::format("an id must be a string, not {}", value.type_name()));
    return value.get<std::string>();
  }

  double amount(const json& object, const char* key, const std::string& owner, double most) const {
    const json& value = member(object, key, owner);
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > most)
      refuse(fmt::format("{} of {} must be a number from 0 to {:g}", key, owner, most));
    return value.get<double>();
  }

  template <class Map>
  typename Map::mapped_type& look_up(Map& known, const json& name, const char* noun) const {
    const auto found = known.find(id(name));
    if (found == known.end()) refuse(fmt::format("{} {} is named but not listed", noun, in_quotes(id(name))));
    return found->second;
  }

  void read_file(const json& file) {
    const std::string name = id(member(file, "id", "a file"));
    files_[name].bytes =
        static_cast<std::uint64_t>(amount(file, "sizeInBytes", "file " + in_quotes(name), most_bytes));
  }

  void add_version(File& file, TaskIndex producer) {
    file.versions.push_back(instance_.dag.files.size());
    instance_.dag.files.push_back(
        {.producer = producer, .holder = producer == none ? 0 : none, .bytes = file.bytes});
  }

  void read_task(const json& task) {
    const TaskIndex index = instance_.ids.size();
    const std::string& name = instance_.ids.emplace_back(id(member(task, "id", "a task")));
    if (!tasks_.emplace(name, index).second) refuse(fmt::format("task {} is listed twice", in_quotes(name)));
    instance_.dag.tasks.push_back({.seconds = -1});
    for (const json& output : list(task, "outputFiles")) {
      File& file = look_up(files_, output, "file");
      if (file.versions.empty() || instance_.dag.files[file.versions.back()].producer != index)
        add_version(file, index);
    }
  }

  void read_relatives(TaskIndex index, const json& task) {
    for (const json& parent : list(task, "parents"))
      instance_.dag.tasks[index].needs.push_back(look_up(tasks_, parent, "task"));
    for (const json& child : list(task, "children"))
      instance_.dag.tasks[look_up(tasks_, child, "task")].needs.push_back(index);
  }

  /// A task reads the versions that its parents wrote, or else the first.
  void read_inputs(TaskIndex index, const json& task) {
    std::vector<DagFile>& versions = instance_.dag.files;
    for (const json& input : list(task, "inputFiles")) {
      File& file = look_up(files_, input, "file");
      if (file.versions.empty()) add_version(file, none);
      std::vector<FileIndex> read = file.versions;
      std::erase_if(read, [&](FileIndex version) {
        return !std::ranges::binary_search(instance_.dag.tasks[index].needs, versions[version].producer);
      });
      if (read.empty() && versions[file.versions.front()].producer != index) read = {file.versions.front()};
      for (const FileIndex version : read) versions[version].consumers.push_back(index);
    }
  }

  void read_run_times(const json& execution) {
    for (const json& run : list(execution, "tasks")) {
      const TaskIndex task = look_up(tasks_, member(run, "id", "a task's execution"), "task");
      instance_.dag.tasks[task].seconds =
          amount(run, "runtimeInSeconds", "task " + in_quotes(instance_.ids[task]), most_seconds);
    }
    for (TaskIndex task = 0; task < instance_.ids.size(); ++task)
      if (instance_.dag.tasks[task].seconds < 0)
        refuse(fmt::format("task {} has no run time in workflow.execution", in_quotes(instance_.ids[task])));
  }

  void refuse_cycles() const {
    const Graph graph(instance_.dag);
    std::vector<bool> can_run(graph.tasks());
    for (const TaskIndex task : topological_order(graph)) can_run[task] = true;
    for (TaskIndex task = 0; task < graph.tasks(); ++task)
      if (!can_run[task]) refuse(fmt::format("task {} waits on a cycle", in_quotes(instance_.ids[task])));
  }

  std::string file_;
  Instance instance_;
  std::unordered_map<std::string, TaskIndex> tasks_;
  std::unordered_map<std::string, File> files_;
};

}  // namespace

Instance parse_wfformat(const std::string& file, std::string_view text) { return Reader(file).read(text); }

}  // namespace souk::sim
