#include "tools/sim/workflow/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "tools/sim/virtual/random.hpp"

namespace souk::sim {
namespace {

using namespace planning;

/// File `task` is that task's output, and file `tasks` is the workflow's input.
std::vector<FileIndex> inputs_of(Shape shape, TaskIndex task, std::uint32_t tasks, Random& random) {
  const auto span = [](FileIndex first, FileIndex end) {
    std::vector<FileIndex> files(end - first);
    std::iota(files.begin(), files.end(), first);
    return files;
  };
  const auto below = [&](std::uint32_t bound) { return static_cast<FileIndex>(random.below(bound)); };
  const auto width = static_cast<std::uint32_t>(2 * std::sqrt(tasks));
  const std::uint32_t chains = tasks / 5;
  switch (shape) {
    case Shape::wide:
      if (task == 0) return {tasks};
      return task + 1 < tasks ? span(0, 1) : span(1, task);
    case Shape::deep:
      if (task < 4) return {tasks};
      return random.chance(0.1) ? span(task - 4, task - 2) : span(task - 4, task - 3);
    case Shape::random:
      if (task < width) return {};
      return {below(task), below(task), below(task)};
    case Shape::pipelines:
      if (task < chains) return {tasks};
      if (task < 4 * chains) return {task - chains};
      return span(std::min(3 * chains + 2 * (task - 4 * chains), task - 1),
                  std::min(3 * chains + 2 * (task - 4 * chains) + 2, task));
    case Shape::mesh:
      if (task < width) return {};
      return span(task - width - (task % width > 0 ? 1 : 0), task - width + 1);
  }
  return {};
}

}  // namespace

Dag make_dag(Shape shape, std::uint32_t tasks, double mean_bytes, std::uint64_t seed) {
  Random random(seed);
  Dag dag;
  for (TaskIndex task = 0; task < tasks; ++task) {
    dag.tasks.push_back({.seconds = 1 + 18 * random.fraction()});
    const double size = 3 * mean_bytes * std::pow(random.fraction(), 2);
    dag.files.push_back({.producer = task, .bytes = static_cast<std::uint64_t>(size)});
  }
  dag.files.push_back({.holder = 0, .bytes = static_cast<std::uint64_t>(2 * mean_bytes)});
  for (TaskIndex task = 0; task < tasks; ++task) {
    for (const FileIndex input : inputs_of(shape, task, tasks, random)) {
      std::vector<TaskIndex>& consumers = dag.files[input].consumers;
      if (consumers.empty() || consumers.back() != task) consumers.push_back(task);
    }
  }
  return dag;
}

}  // namespace souk::sim
