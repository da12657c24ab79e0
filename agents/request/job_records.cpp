#include "agents/request/job_records.hpp"

namespace souk {

void read_output(const Records& records, TaskIndex task, Epoch epoch, Stream stream, Range bytes,
                 std::size_t enough, Bytes& into) {
  if (bytes.begin >= bytes.end) return;
  for (const Row& row :
       records.store().scan(output_keys(records, task, epoch, stream, bytes), {.bytes = enough})) {
    const auto piece = unpack<Bytes>(row.value);
    const std::uint64_t end = parts_of_key(row.key).back();
    into += std::string_view(piece).substr(piece.size() -
                                           std::min<std::uint64_t>(piece.size(), end - bytes.begin));
  }
}

}  // namespace souk
