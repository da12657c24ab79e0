// A job's description: its task numbers, its placeholders, and what makes it unacceptable.
#include <gmock/gmock.h>

#include "agents/job/job_spec.hpp"
#include "agents/job/limits.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

using testing::HasSubstr;

TEST(TaskNumbers, AgreeWithAPlainList) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    sim::Random random(seed);
    TaskNumbers numbers;
    std::vector<std::uint64_t> list;
    for (int part = 0; part < 8; ++part) {
      const std::uint64_t first = (list.empty() ? 0 : list.back() + 1) + random.below(3);
      const std::uint64_t step = 1 + random.below(3);
      const std::uint64_t count = part == 0 ? 1 : random.below(4);
      numbers.append(first, step, count);
      for (std::uint64_t turn = 0; turn < count; ++turn) list.push_back(first + turn * step);
    }
    ASSERT_TRUE(numbers.is_valid());
    ASSERT_EQ(numbers.size(), list.size());
    for (std::uint64_t number = 0; number < list.back() + 5; ++number) {
      const auto found = std::ranges::find(list, number);
      ASSERT_EQ(numbers.index_of(number),
                found == list.end() ? std::nullopt : std::optional<TaskIndex>(found - list.begin()));
    }
    RangeSet some;
    for (int turn = 0; turn < 4; ++turn) some.insert(random.below(list.size()));
    const TaskNumbers part = numbers.covering(some);
    EXPECT_TRUE(part.is_valid());
    EXPECT_LE(part.parts(), some.size());
    some.for_each([&](TaskIndex index) { EXPECT_EQ(part.number_of(index), list[index]); });
  }
}

TEST(TaskNumbers, EvenlySpacedNumbersTakeTheRoomOfOne) {
  TaskNumbers numbers;
  for (std::uint64_t number = 5; number < 5000; number += 7) numbers.append(number, 1, 1);
  EXPECT_EQ(numbers.parts(), 1);
}

TEST(TaskNumbers, ThatCannotBeCountedAreRefusedOnArrival) {
  const auto receive = [](const std::vector<Stride>& strides) {
    return unpack<TaskNumbers>(pack(std::array{strides}));
  };
  EXPECT_EQ(receive({{0, 1, 1, 3}}), TaskNumbers::from_one_to(3));
  EXPECT_THROW(receive({{0, 1, 0, 3}}), DecodeError);
  EXPECT_THROW(receive({{0, limits::task_number, 1, 2}}), DecodeError);
  EXPECT_THROW(receive({{0, 1, 1, 3}, {3, 3, 1, 1}}), DecodeError);
}

TEST(Placeholders, AreReplacedWhereverTheyStand) {
  EXPECT_EQ(fill_in("%{task}/%{line}-%%{task}", 7, "a b"), "7/a b-%7");
}

TEST(Placeholders, OtherPercentSignsAndTheLineItselfAreLeftAlone) {
  EXPECT_EQ(fill_in("%s %{http_code} %{task 100%", 7, ""), "%s %{http_code} %{task 100%");
  EXPECT_EQ(fill_in("%{line}", 7, "%{task}%{line}"), "%{task}%{line}");
}

std::string objection_after(const std::function<void(JobSpec&)>& change) {
  JobSpec spec{.recipe = {.command = {"echo"}}, .numbers = TaskNumbers::from_one_to(2)};
  change(spec);
  return objection_to(spec);
}

TEST(JobObjection, AJobNeedsAProgramTasksAndACpu) {
  EXPECT_EQ(objection_after([](JobSpec&) {}), "");
  EXPECT_THAT(objection_after([](JobSpec& spec) { spec.recipe.command = {""}; }), HasSubstr("no program"));
  EXPECT_THAT(objection_after([](JobSpec& spec) { spec.numbers = {}; }), HasSubstr("no tasks"));
  EXPECT_THAT(objection_after([](JobSpec& spec) { spec.recipe.needs.requirements.cpus = 0; }),
              HasSubstr("one cpu"));
}

TEST(JobObjection, TheLinePlaceholderNeedsLines) {
  JobSpec spec{.recipe = {.command = {"echo", "%{line}"}}, .numbers = TaskNumbers::from_one_to(2)};
  EXPECT_THAT(objection_to(spec), HasSubstr("--each-line"));
  spec.has_lines = true;
  EXPECT_EQ(objection_to(spec), "");
}

TEST(JobObjection, TasksMayNotShareAnOutputFile) {
  EXPECT_THAT(objection_after([](JobSpec& spec) { spec.output_paths.err = "log"; }),
              HasSubstr("overwrite log"));
  EXPECT_EQ(objection_after([](JobSpec& spec) { spec.output_paths.err = "log-%{task}"; }), "");
}

TEST(JobObjection, LimitsAreInclusiveAndNamed) {
  const auto with_tasks = [](std::uint64_t count) {
    return objection_after([&](JobSpec& spec) { spec.numbers = TaskNumbers::from_one_to(count); });
  };
  EXPECT_EQ(with_tasks(limits::tasks_in_job), "");
  EXPECT_THAT(with_tasks(limits::tasks_in_job + 1), HasSubstr(std::to_string(limits::tasks_in_job)));
  EXPECT_THAT(
      objection_after([](JobSpec& spec) { spec.recipe.command.emplace_back(limits::recipe_bytes, 'x'); }),
      HasSubstr(format_size(limits::recipe_bytes)));
}

}  // namespace
}  // namespace souk::test
