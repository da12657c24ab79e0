// News that readers fetch at their own pace. It keeps nothing for any one reader, so a stalled one costs
// nothing.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>

namespace souk {

template <class Notice>
class Noticeboard {
 public:
  static constexpr std::size_t max_passing = 1024;

  /// It stays until another takes its key.
  void pin(const std::string& key, Notice notice) {
    pinned_.erase(std::exchange(positions_[key], ++position_));
    pinned_.emplace(position_, std::move(notice));
  }
  void unpin(const std::string& key) {
    const auto entry = positions_.extract(key);
    if (!entry) return;
    pinned_.erase(entry.mapped());
    unpinned_at_ = ++position_;
  }
  /// It stays until enough others have come.
  void add(Notice notice) {
    if (passing_.size() == max_passing) passing_.pop_front();
    passing_.emplace_back(++position_, std::move(notice));
  }

  /// Grows with each change. A new reader starts from 0.
  std::uint64_t position() const { return position_; }
  bool has_unpinned_since(std::uint64_t position) const { return position < unpinned_at_; }

  /// The passing notices come first, since the pinned ones say how things are now.
  template <class Reader>
  void read_since(std::uint64_t position, Reader&& reader) const {
    for (const auto& [place, notice] : passing_) {
      if (place > position) reader(notice);
    }
    read_pinned_since(position, reader);
  }
  template <class Reader>
  void read_pinned_since(std::uint64_t position, Reader&& reader) const {
    for (auto entry = pinned_.upper_bound(position); entry != pinned_.end(); ++entry) reader(entry->second);
  }

 private:
  std::uint64_t position_ = 0;
  std::uint64_t unpinned_at_ = 0;
  std::map<std::string, std::uint64_t> positions_;
  std::map<std::uint64_t, Notice> pinned_;
  std::deque<std::pair<std::uint64_t, Notice>> passing_;
};

}  // namespace souk
