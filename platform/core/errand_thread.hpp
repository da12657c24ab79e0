// A thread for slow work, whose results come back to the event loop.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "platform/core/poller.hpp"

namespace souk {

class ErrandThread {
 public:
  /// Runs on the event loop when its errand is done. May be empty.
  using Sequel = std::function<void()>;
  using Errand = std::function<Sequel()>;

  explicit ErrandThread(Poller& poller);
  ErrandThread(const ErrandThread&) = delete;
  ErrandThread& operator=(const ErrandThread&) = delete;
  /// Finishes the errands in hand, without their delays or sequels.
  ~ErrandThread();

  /// Errands without a delay run in order. Any thread may add one.
  void add(Errand errand, Duration delay = {});

 private:
  void work();

  Poller& poller_;
  Descriptor finished_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<std::chrono::steady_clock::time_point, Errand> errands_;
  std::vector<Sequel> sequels_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace souk
