// States of the agents that travel, with every field away from its default.
#pragma once

#include "agents/request/job_records.hpp"

namespace souk::test {

inline Grant sample_grant() {
  const Needs needs{{2, 1 << 20, {{"os", "linux"}}, 3},
                    DirectoryIdentity{"/work", "boot", 3, 4},
                    {"/data"},
                    NodeId{5},
                    "ada",
                    "r1"};
  Grant grant{
      .home = NodeId{0x1122334455667788},
      .recipe = {.command = {"echo", "%{line}"},
                 .environment = {"LANG=C"},
                 .needs = needs,
                 .limits = {1min, 1 << 21, 6s, true, 7s},
                 .umask = 027,
                 .discard = {.err = true},
                 .inputs = {"in"},
                 .outputs = {"out"},
                 .columns = {"size"},
                 .is_script = true},
      .tasks = RangeSet({1, 3}),
      .lines = {{1, "one"}},
      .pasts = {{2, {.attempts = 1, .checkpoint = {8, {9, 10}}, .run_time = 11s, .sent = {12, 13, 14}}}},
      .lease = 30s,
      .under_suspicion = true,
      .moves = 15,
      .reports_sent = 16,
      .slots = 17,
      .max_running = 18,
      .shared_inputs = {{"in", EntryKind::file, 0755, {19, {20, 21, 22}, 23}}},
      .inputs = {
          {1, {{{"link", EntryKind::link, 0777, {}, "in"}}, {{{{24, {25, 26, 27}, 28}}, {NodeId{29}}}}}}}};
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
          .longest_line = 17,
          .spending = {{{"bo", {18}}}, {19}, {20}, 21, 0.5, Funding::bank_away},
          .prior = {Basis::history, 22s, 23s, 24s},
          .run_times = {25, 26.5, 27.5},
          .expectation = Expectation{Verdict::doubtful, WallTime(28s), {29}},
          .latest_start = WallTime(30s),
          .speed_of_nodes = 1.5,
          .predecessors_done = RangeSet({30, 31}),
          .doom = "failed",
          .delivers = true,
          .former_home = NodeId{32},
          .paused = 2};
}

}  // namespace souk::test
