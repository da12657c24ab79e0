#include "platform/core/poller.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>

#include "platform/core/error.hpp"

namespace souk {
namespace {

void control(const Descriptor& epoll, int operation, int descriptor, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  if (epoll_ctl(epoll.get(), operation, descriptor, &event) != 0) throw_errno("cannot watch a descriptor");
}

void clear_counter(const Descriptor& descriptor) {
  eventfd_t count = 0;
  eventfd_read(descriptor.get(), &count);
}

}  // namespace

Poller::Poller()
    : epoll_(epoll_create1(EPOLL_CLOEXEC)),
      interrupts_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      timer_(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK)) {
  watch(interrupts_.get(), [this] { clear_counter(interrupts_); });
  watch(timer_.get(), [this] {
    clear_counter(timer_);
    armed_for_ = never;
  });
}

void Poller::watch(int descriptor, std::function<void()> on_ready) {
  control(epoll_, EPOLL_CTL_ADD, descriptor, EPOLLIN);
  handlers_[descriptor] = std::move(on_ready);
}

void Poller::watch_for_room(int descriptor, bool wanted) {
  control(epoll_, EPOLL_CTL_MOD, descriptor, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void Poller::forget(int descriptor) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
  handlers_.erase(descriptor);
}

void Poller::interrupt() const { eventfd_write(interrupts_.get(), 1); }

bool Poller::wait(Instant deadline) {
  // A timer that is set too early costs one idle turn; setting it on every turn costs more.
  if (deadline < armed_for_) {
    const auto micros = std::max(deadline.time_since_epoch(), Duration(1)).count();
    const itimerspec setting{.it_value = {micros / 1'000'000, micros % 1'000'000 * 1000}};
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
    armed_for_ = deadline;
  }
  std::set<int> ready = std::exchange(revisits_, {});
  std::array<epoll_event, 64> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), ready.empty() ? -1 : 0);
  for (int index = 0; index < count; ++index) ready.insert(int{events[index].data.fd});
  for (const int descriptor : ready) {
    const auto found = handlers_.find(descriptor);
    if (found == handlers_.end()) continue;
    const auto handler = found->second;  // a copy, since a handler may forget itself
    handler();
  }
  return count >= 0;
}

}  // namespace souk
