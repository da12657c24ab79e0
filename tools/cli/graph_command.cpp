// The command that draws a workflow: graph.
#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/workflow_file.hpp"

namespace souk {
namespace {

std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\') text += '\\';
    // Graphviz reads HTML entities in labels.
    text += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return text;
}

std::string_view colour_of(const TaskCounts& tasks) {
  if (tasks.failed > 0) return "mistyrose";
  if (tasks.running > 0) return "lightyellow";
  return tasks.done == tasks.total ? "honeydew" : "white";
}

/// `counts` is empty for a workflow that has not been submitted.
void print_graph(const std::string& name, const std::vector<Step>& steps,
                 const std::vector<TaskCounts>& counts) {
  print(
      fmt::format("digraph \"{}\" {{\n  node [shape=box, style=filled, fillcolor=white];\n", escaped(name)));
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    const std::string box = escaped(step.name);
    const bool has_state = position < counts.size();
    std::string text =
        fmt::format("  \"{0}\" [label=\"{0}\\n{1}\"{2}];\n", box,
                    has_state ? summarize(counts[position]) : count_of(step.spec.numbers.size(), "task"),
                    has_state ? fmt::format(", fillcolor={}", colour_of(counts[position])) : "");
    RangeSet awaited = step.sources;
    awaited.insert(step.needs);
    awaited.for_each([&](std::uint64_t source) {
      text += fmt::format("  \"{}\" -> \"{}\"{};\n", escaped(steps.at(source).name), box,
                          step.sources.contains(source) ? "" : " [style=dashed]");
    });
    print(text);
  }
  print("}\n");
}

int graph(const Arguments& arguments) {
  if (names_workflow(arguments)) {
    const Submit job = describe_workflow(arguments, notice).job;
    print_graph(job.spec.name, job.workflow->steps, {});
    return 0;
  }
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  const auto answer = job.ask<Spec>(AskSpec{});
  if (answer.steps.empty()) {
    print_graph(answer.spec.name, {{answer.spec.name, answer.spec}}, {job.status().tasks});
  } else {
    print_graph(answer.spec.name, answer.steps, answer.step_counts);
  }
  return 0;
}

}  // namespace

Command graph_command() {
  return {.name = "graph",
          .summary = "Print a workflow's tasks and what they wait for, as DOT",
          .operands = Operands::one,
          .operand_name = "JOB|FILE.toml",
          .footer =
              "A solid arrow stands for files, and a dashed one for `needs` alone.\n\n"
              "Example:\n  souk graph last | dot -Tsvg > flow.svg",
          .run = graph};
}

}  // namespace souk
