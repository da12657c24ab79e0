#include "platform/files/file_service.hpp"

#include "platform/files/directory_identity.hpp"
#include "platform/files/export.hpp"

namespace souk {

template <class Work>
void FileService::answer(ErrandThread& thread, const Envelope& request, Work work) {
  thread.add([this, to = request.from, from = request.to, work = std::move(work)]() -> ErrandThread::Sequel {
    return [this, reply = make_envelope(to, from, work())] { mailbox_.post(reply); };
  });
}

void FileService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node) return;
  dispatch<CheckPaths>(envelope, [&](CheckPaths request) {
    answer(checks_, envelope, [request = std::move(request)] { return check_paths(request); });
  });
  dispatch<PlantMarker>(envelope, [&](PlantMarker request) {
    answer(checks_, envelope, [this, request = std::move(request)] {
      const std::string marker = plant_marker(request.directory);
      const auto remove = [path = request.directory.path + '/' + marker]() -> ErrandThread::Sequel {
        unlink(path.c_str());
        return {};
      };
      if (!marker.empty()) checks_.add(remove, marker_lifetime);
      return MarkerPlanted{request.token, marker};
    });
  });
  dispatch<ExportFiles>(envelope, [&](ExportFiles request) {
    answer(exports_, envelope,
           [this, request = std::move(request)] { return export_files(*store_, request); });
  });
}

}  // namespace souk
