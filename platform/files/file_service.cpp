#include "platform/files/file_service.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <random>

#include <algorithm>
#include "platform/files/directory_identity.hpp"
#include "platform/files/export.hpp"
#include "platform/files/job_directory.hpp"
#include "platform/process/sandbox.hpp"

namespace souk {
namespace {

/// The first path that is missing or, by way of a link, outside all that a sandbox would show.
const std::string* path_out_of_sight(const CheckPaths& request, const Privacy& privacy) {
  for (const std::string& path : request.paths) {
    std::error_code failure;
    const std::filesystem::path target = std::filesystem::canonical(path, failure);
    const auto shows_it = [&](const std::filesystem::path& lent) {
      return lies_within(target, lent.lexically_normal());
    };
    const bool is_shown = is_in_system(target) || privacy.is_shared(target) ||
                          (request.directory && shows_it(request.directory->path)) ||
                          std::ranges::any_of(request.paths, shows_it);
    if (failure || !is_shown) return &path;
  }
  return nullptr;
}

}  // namespace

template <class Work>
void FileService::answer(ErrandThread& thread, const Envelope& request, Work work) {
  thread.add([this, to = request.from, from = request.to, work = std::move(work)]() -> ErrandThread::Sequel {
    return [this, reply = make_envelope(to, from, work())] { mailbox_.post(reply); };
  });
}

PathsChecked FileService::check(const CheckPaths& request) const try {
  // The trial comes first, so that a guest learns nothing about a path that its tasks could not see.
  if (std::string problem = request.persona.is_guest ? trial_(request) : ""; !problem.empty())
    return {request.token, std::move(problem)};
  const std::optional<UnixUser> user = mapped_user(request.persona);
  if (const std::string* path =
          request.persona.is_guest && !user ? path_out_of_sight(request, privacy_) : nullptr)
    return {request.token, "lacks " + *path};
  const ActingAs rights(user);
  return check_paths(request);
} catch (const Error& error) {
  return {request.token, error.what()};
}

std::string FileService::plant_marker(const PlantMarker& request) try {
  const auto directory = std::make_shared<JobDirectory>(request.persona, request.directory.path, privacy_);
  const ActingAs rights = directory->act();
  // Devices are numbered afresh at each boot, and on each host that mounts a shared file system.
  const std::optional<DirectoryIdentity> here = identify_directory(request.directory.path);
  if (!here || here->inode != request.directory.inode) return {};
  const auto place = std::make_shared<JobDirectory::Place>(
      directory->place_of(fmt::format(".souk-probe-{:08x}", std::random_device()()), 077));
  if (!Descriptor(
          openat(place->parent.get(), place->name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    return {};
  const auto remove = [directory, place]() -> ErrandThread::Sequel {
    const ActingAs later_rights = directory->act();
    unlinkat(place->parent.get(), place->name.c_str(), 0);
    return {};
  };
  checks_.add(remove, marker_lifetime);
  return place->name;
} catch (const Error&) {
  return {};
}

void FileService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node) return;
  dispatch<CheckPaths>(envelope, [&](CheckPaths request) {
    answer(checks_, envelope, [this, request = std::move(request)] { return check(request); });
  });
  dispatch<PlantMarker>(envelope, [&](PlantMarker request) {
    answer(checks_, envelope, [this, request = std::move(request)] {
      return MarkerPlanted{request.token, plant_marker(request)};
    });
  });
  dispatch<ExportFiles>(envelope, [&](ExportFiles request) {
    answer(exports_, envelope,
           [this, request = std::move(request)] { return export_files(*store_, request, privacy_); });
  });
}

}  // namespace souk
