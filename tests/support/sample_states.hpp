// States of the agents that travel, with every field away from its default.
#pragma once

#include "agents/request/job_records.hpp"

namespace souk::test {

inline Grant sample_grant() {
  const Needs needs{
      {2, 1 << 20, {{"os", "linux"}}}, DirectoryIdentity{"/work", "boot", 3, 4}, {"/data"}, NodeId{5}};
  Grant grant{
      .home = NodeId{0x1122334455667788},
      .recipe = {.command = {"echo", "%{line}"},
                 .environment = {"LANG=C"},
                 .needs = needs,
                 .limits = {1min, 1 << 21, 6s, true, 7s},
                 .umask = 027,
                 .discard = {.err = true}},
      .tasks = RangeSet({1, 3}),
      .lines = {{1, "one"}},
      .pasts = {{2, {.attempts = 1, .checkpoint = {8, {9, 10}}, .run_time = 11s, .sent = {12, 13, 14}}}},
      .lease = 30s,
      .under_suspicion = true,
      .moves = 15,
      .reports_sent = 16};
  grant.numbers.append(10, 5, 3);
  return grant;
}

inline JobState sample_job_state() {
  return {.name = "survey",
          .account = "ada",
          .home = NodeId{0x1122334455667788},
          .submitted = WallTime(1s),
          .finished = WallTime(2s),
          .cancelled = true,
          .total = 100,
          .running = 3,
          .done = 4,
          .failed = 5,
          .failures = {{{Reason::signal, -1, 9, "killed"}, 5, 6}},
          .mean_run_time = 7s,
          .round = 8,
          .frontier = 20,
          .requeued = RangeSet({9, 10}),
          .held_back = RangeSet({11, 12}),
          .exporting = RangeSet({13, 14}),
          .suspect_below = 15,
          .next_epoch = 16,
          .longest_line = 17};
}

}  // namespace souk::test
