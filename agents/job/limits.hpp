// The limits on jobs. Each is far above real use; docs/reference.md lists them.
#pragma once

#include <cstdint>

namespace souk::limits {

inline constexpr std::uint64_t tasks_in_job = 1'000'000'000;
inline constexpr std::uint64_t task_number = (std::uint64_t{1} << 53) - 1;  // exact in every JSON reader
inline constexpr std::size_t array_parts = 100'000;
/// Arguments, environment, labels and paths together.
inline constexpr std::size_t recipe_bytes = 2 << 20;
inline constexpr std::size_t needs_bytes = 64 << 10;
inline constexpr std::size_t line_bytes = 64 << 10;
inline constexpr std::size_t all_lines_bytes = 256 << 20;
inline constexpr std::size_t name_bytes = 256;
inline constexpr std::size_t columns = 1000;
/// Tasks that stage files are checked one by one at submission, as are those of a workflow.
inline constexpr std::uint64_t tasks_in_workflow = 1'000'000;
/// Pairs of a task and one that it reads files from.
inline constexpr std::uint64_t links_in_workflow = 2'000'000;
inline constexpr std::size_t workflow_file_bytes = 64 << 20;
inline constexpr std::size_t jobs_awaited = 1000;
inline constexpr std::size_t open_jobs_at_home = 100'000;
/// How often a task may go down with its node, without a checkpoint in between, before it is failed.
inline constexpr std::uint32_t losses_of_task = 5;

}  // namespace souk::limits
