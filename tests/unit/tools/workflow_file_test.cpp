// Workflow files: the steps and links that they give, and what is refused.
#include "tools/client/workflow_file.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/failure.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/client/job_options.hpp"

namespace souk::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Three lines, and then the keys.
std::string task(std::string_view name, std::string_view keys = "") {
  return fmt::format("[[task]]\nname = '{}'\nshell = 'true'\n{}\n", name, keys);
}

class WorkflowFile : public testing::Test {
 protected:
  WorkflowFile() { std::filesystem::current_path(directory_.path()); }
  ~WorkflowFile() override { std::filesystem::current_path(before_); }

  static JobDraft draft_of(const std::string& text, const Arguments& arguments = {}) {
    JobDraft draft = describe_workflow("w.toml", text, arguments);
    EXPECT_EQ(objection_to(*draft.job.workflow, draft.job.spec), "");
    return draft;
  }

  /// "reader<writer" for each pair, in the order of the tasks.
  static std::string links_in(const std::string& text) {
    const Submit job = draft_of(text).job;
    const auto name = [&](TaskIndex index) {
      return label_of(job.spec, job.workflow->steps, index, "").name();
    };
    std::vector<std::string> links;
    for (const auto& entry : job.workflow->reads)
      entry.second.for_each(
          [&](TaskIndex writer) { links.push_back(name(entry.first) + '<' + name(writer)); });
    return fmt::to_string(fmt::join(links, " "));
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  TemporaryDirectory directory_;
};

TEST_F(WorkflowFile, TasksComeAfterThoseWhoseFilesTheyRead) {
  EXPECT_EQ(links_in(task("sum", "inputs = ['b-*']") +
                     task("b", "array = '5,7'\ninputs = ['./a-%{task}']\noutputs = ['b-%{task}']") +
                     task("a", "array = '5-7'\noutputs = ['a-%{task}']")),
            "b:5<a:5 b:7<a:7 sum<b:5 sum<b:7");
}

TEST_F(WorkflowFile, GlobsAndDirectoriesLinkWhatTheyMayShare) {
  const auto links = [](std::string_view output, std::string_view input) {
    const std::string text =
        task("w", fmt::format("outputs = '{}'", output)) + task("r", fmt::format("inputs = '{}'", input));
    return failure_of([&] { EXPECT_EQ(links_in(text), "r<w"); }).empty();
  };
  using Pairs = std::vector<std::pair<const char*, const char*>>;
  for (const auto& [output, input] : Pairs{{"d", "d/a.txt"},
                                           {"d/a.txt", "d/"},
                                           {"d", "d/*.txt"},
                                           {"run-1", "run-*/a.txt"},
                                           {"*.txt", "a.txt"},
                                           {"a-*.txt", "*.txt"},
                                           {"d/*.txt", "d"},
                                           {"d/e/a.txt", "**/*.txt"},
                                           {"**/*.txt", "d/a.txt"},
                                           {"a.txt", "."}})
    EXPECT_TRUE(links(output, input)) << output << " " << input;
  for (const auto& [output, input] : Pairs{{"d2/a", "d"},
                                           {"*.txt", "a.bin"},
                                           {"a-*.txt", "b-*"},
                                           {"*.txt", "*.bin"},
                                           {"a.txt", "*/b"},
                                           {"d/a.txt", "*.txt"},
                                           {"a", "/a"}})
    EXPECT_FALSE(links(output, input)) << output << " " << input;
}

TEST_F(WorkflowFile, ManyGlobsThatStartAlikeStayWithinTheLimitOnWork) {
  const Submit job = draft_of(task("w", "array = '1-5000'\noutputs = 'part-x-%{task}.bin'") +
                              task("r", "array = '1-5000'\ninputs = 'part-*-%{task}.bin'"))
                         .job;
  EXPECT_EQ(job.workflow->reads.size(), 5000);
  EXPECT_EQ(job.workflow->reads.at(5000 + 122), RangeSet({122, 123}));
}

TEST_F(WorkflowFile, OnlyWhatNoTaskWritesIsStagedIn) {
  for (const char* name : {"tool", "part-0", "part-1"}) write_file(name, "old");
  EXPECT_THAT(
      draft_of(task("w", "inputs = 'tool'\noutputs = ['part-1', 'tool']") + task("r", "inputs = 'part-*'"))
          .inputs,
      ElementsAre("tool", "part-0"));
}

TEST_F(WorkflowFile, ATasksKeysOverrideTheCommandLineAndThatTheTopOfTheFile) {
  const Submit job = draft_of("Time_Limit = '1m'\nretries = 1\ncpus = 2\nenv = {A = 1}\nmax-running = 3\n" +
                                  task("a") + task("b", "cpus = 4\nenv = ['A=2']\nscratch = true"),
                              {.options = {{"retries", {"5"}}, {"cpus", {"3"}}}})
                         .job;
  const std::vector<Step>& steps = job.workflow->steps;
  EXPECT_EQ(job.spec.max_running, 3);
  EXPECT_EQ(steps[1].spec.retries, 5);
  EXPECT_EQ(steps[1].spec.recipe.limits.time, 1min);
  EXPECT_EQ(steps[0].spec.recipe.needs.requirements.cpus, 3);
  EXPECT_EQ(steps[1].spec.recipe.needs.requirements.cpus, 4);
  EXPECT_TRUE(steps[0].spec.recipe.runs_in_place() && !steps[1].spec.recipe.runs_in_place());
  EXPECT_THAT(steps[1].spec.recipe.environment, ElementsAre("A=2"));
  EXPECT_THAT(recipe_of(steps[0], job.spec).environment, Contains("A=1"));
  EXPECT_THAT(recipe_of(steps[1], job.spec).environment, testing::Not(Contains("A=1")));
}

TEST_F(WorkflowFile, EachTaskHasALineIfAnyStepHasLines) {
  write_file("rows.csv", "seed,rate\n1,a\n2,b\n");
  const Submit job =
      draft_of(task("b", "each-row = 'rows.csv'\nneeds = 'a'") + task("a", "array = [1, 2]")).job;
  EXPECT_EQ(job.lines, "\n\n1\ta\n2\tb\n");
  EXPECT_THAT(label_of(job.spec, job.workflow->steps, 3, "2\tb").parameters,
              ElementsAre(testing::Pair("seed", "2"), testing::Pair("rate", "b")));
}

TEST_F(WorkflowFile, TheOptionsOfARetryReachEveryStep) {
  Submit job = draft_of(task("a", "mem = '1G'\nenv = 'A=1'") + task("b")).job;
  std::vector<Step>& steps = job.workflow->steps;
  apply_to_workflow({.options = {{"mem", {"8G"}}, {"env", {"A=2"}}, {"budget", {"3"}}}}, job.spec, steps);
  EXPECT_EQ(job.spec.budget, Credits::of(3));
  for (const Step& step : steps) {
    EXPECT_EQ(step.spec.recipe.limits.memory, 8ULL << 30);
    EXPECT_THAT(recipe_of(step, job.spec).environment, Contains("A=2"));
  }
}

TEST_F(WorkflowFile, AMistakeIsNamedByFileAndLine) {
  for (const auto& [text, start] : std::vector<std::pair<std::string, std::string>>{
           {task("z", "needs = 'a'") + task("a", "needs = 'b'\noutputs = 'f'") + task("b", "inputs = 'f'"),
            "w.toml:5: there is a cycle: a needs b, which reads from a;"},
           {task("a", "needs = 'a'"), "w.toml:1: there is a cycle: a needs a;"},
           {task("stack") + task("b", "needs = 'stakc'"),
            "w.toml:8: there is no task named stakc; did you mean stack?"},
           {task("a", "ouputs = []"), "w.toml:4: there is no key ouputs; did you mean outputs?"},
           {task("a", "memory = '1G'"), "w.toml:4: there is no key memory; did you mean mem?"},
           {task("a") + task("a"), "w.toml:6: the task at w.toml:1 is named a too"},
           {task("a", "outputs = 'f'") + task("b", "outputs = './f'"),
            "w.toml:8: task a (w.toml:1) and task b both write"},
           {task("a", "array = '1-2'\noutputs = 'f'"), "w.toml:5: task a:1 and task a:2 both write f"},
           {task("a", "outputs = '../f'"), "w.toml:4: the output '../f' of task a is not inside"},
           {task("a", "inputs = 'f'"), "w.toml:4: task a reads 'f', which is not"},
           {task("a", "inputs = '%{line}'"), "w.toml:4: %{line} has no value"},
           {task("a", "mem = 4"), "w.toml:4: mem needs a size"},
           {task("a", "budget = 4"), "w.toml:4: budget is for the whole job"},
           {task("a", "array = '1-2000000'"), "w.toml:1: a workflow may have"},
           {"[[task]]\nname = 'a'\ncommand = 'ls -l'", "w.toml:3: command needs a list"},
           {"[[task]]\nname = 'a'", "w.toml:1: the task has nothing to run"},
           {"[task]\nname = 'a'", "w.toml:1: start each task with [[task]]"},
           {"shell = 'ls'", "w.toml:1: shell belongs to a task"},
           {"", "w.toml has no tasks"}}) {
    EXPECT_THAT(failure_of([&content = text] { draft_of(content); }), StartsWith(start));
  }
}

TEST_F(WorkflowFile, ANodeRefusesStepsThatDoNotFitTogether) {
  const Submit job = draft_of(task("a", "outputs = 'f'") + task("b", "inputs = 'f'")).job;
  const auto objection_after = [&](const std::function<void(Workflow&)>& change) {
    Workflow workflow = *job.workflow;
    change(workflow);
    return objection_to(workflow, job.spec);
  };
  EXPECT_THAT(objection_after([](Workflow& flow) { flow.reads[0].insert(1); }), HasSubstr("come before"));
  EXPECT_THAT(objection_after([](Workflow& flow) { flow.steps[1].needs.insert(1); }),
              HasSubstr("come before"));
  EXPECT_THAT(objection_after([](Workflow& flow) { flow.steps[1].first = 2; }), HasSubstr("do not follow"));
  EXPECT_THAT(objection_after([](Workflow& flow) { flow.steps.pop_back(); }), HasSubstr("add up"));
}

TEST_F(WorkflowFile, APlainJobsFilesAreCheckedTaskByTask) {
  for (const char* name : {"in-1", "in-2"}) write_file(name, "");
  write_file("rows.csv", "name\na\nb\na\n");
  const auto failure = [](const decltype(Arguments::options)& options) {
    return failure_of([&] { describe_job({options, {"true"}}); });
  };
  EXPECT_THAT(failure({{"array", {"1-3"}}, {"stage-in", {"in-%{task}"}}}),
              HasSubstr("no 'in-3' to stage in for task 3"));
  EXPECT_THAT(failure({{"each-row", {"rows.csv"}}, {"stdout", {"%{name}.log"}}}),
              HasSubstr("task 1 and task 3 both write a.log"));
  EXPECT_THAT(failure({{"array", {"1-2"}}, {"stage-out", {"out"}}}), HasSubstr("both write out"));
  EXPECT_EQ(
      failure(
          {{"array", {"1-1000000000"}}, {"stage-in", {"in-*"}}, {"stage-out", {"out/", "*.png", "%{task}"}}}),
      "");
}

}  // namespace
}  // namespace souk::test
