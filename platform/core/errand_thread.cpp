#include "platform/core/errand_thread.hpp"

#include <sys/eventfd.h>

namespace souk {

ErrandThread::ErrandThread(Poller& poller)
    : poller_(poller), finished_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), thread_([this] { work(); }) {
  poller_.watch(finished_.get(), [this] {
    eventfd_t count = 0;
    eventfd_read(finished_.get(), &count);
    std::unique_lock lock(mutex_);
    const std::vector<Sequel> sequels = std::exchange(sequels_, {});
    lock.unlock();
    for (const Sequel& sequel : sequels) sequel();
  });
}

ErrandThread::~ErrandThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
  poller_.forget(finished_.get());
}

void ErrandThread::add(Errand errand, Duration delay) {
  {
    const std::scoped_lock lock(mutex_);
    errands_.emplace(std::chrono::steady_clock::now() + delay, std::move(errand));
  }
  changed_.notify_one();
}

void ErrandThread::work() {
  std::unique_lock lock(mutex_);
  while (!stopping_ || !errands_.empty()) {
    if (errands_.empty()) {
      changed_.wait(lock);
    } else if (const auto due = errands_.begin()->first;
               !stopping_ && due > std::chrono::steady_clock::now()) {
      changed_.wait_until(lock, due);
    } else {
      const Errand errand = std::move(errands_.extract(errands_.begin()).mapped());
      lock.unlock();
      Sequel sequel = errand();
      lock.lock();
      if (sequel) sequels_.push_back(std::move(sequel));
      eventfd_write(finished_.get(), 1);
    }
  }
}

}  // namespace souk
