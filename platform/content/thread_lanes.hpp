// A real stockroom's lanes: a thread for each, made when it is first needed.
#pragma once

#include <map>

#include "platform/content/volume.hpp"
#include "platform/core/errand_thread.hpp"

namespace souk {

class ThreadLanes final : public Lanes {
 public:
  explicit ThreadLanes(Poller& poller) : poller_(poller) {}

  void add(std::size_t lane, Errand errand, Duration delay) override {
    threads_.try_emplace(lane, poller_).first->second.add(std::move(errand), delay);
  }

 private:
  Poller& poller_;
  std::map<std::size_t, ErrandThread> threads_;
};

}  // namespace souk
