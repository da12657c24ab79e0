// Boost.Serialization archives, for the state of agents.
#pragma once

#include "platform/codec/walk.hpp"

namespace souk {

/// An archive and what a reader must check before it opens it.
struct Archive {
  std::uint32_t state_version = 0;
  std::uint64_t checksum = 0;
  Bytes bytes;

  SOUK_FIELDS(state_version, checksum, bytes)
};

Archive archive_source(codec::Source source, std::uint32_t state_version);
void unarchive_into(const Archive& archive, codec::Target target, std::uint32_t state_version);

/// T names its `state_version`, which goes up whenever a field is added.
template <class T>
Archive archive(const T& state) {
  return archive_source(codec::source_of(state), T::state_version);
}

/// Throws DecodeError if the archive is damaged or comes from a later state version.
template <class T>
T unarchive(const Archive& archive) {
  T state{};
  unarchive_into(archive, codec::target_of(state), T::state_version);
  return state;
}

}  // namespace souk
