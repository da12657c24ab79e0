#include "platform/process/captured_output.hpp"

#include <fcntl.h>

namespace souk {

CapturedOutput::~CapturedOutput() { discard(); }

int CapturedOutput::open(Stream stream) {
  Pipe& pipe = pipes_[stream];
  std::tie(pipe.read_end, pipe.write_end) = make_pipe();
  fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
  poller_.watch(pipe.read_end.get(), [this, &pipe] { read_some(pipe); });
  return pipe.write_end.get();
}

bool CapturedOutput::read_some(Pipe& pipe) {
  std::array<char, 64 << 10> buffer;
  const ssize_t count = read(pipe.read_end.get(), buffer.data(), buffer.size());
  if (count <= 0 || !failure_.empty()) return false;
  try {
    pipe.spool.append({buffer.data(), static_cast<std::size_t>(count)}, spill_directory_);
  } catch (const Error& error) {
    failure_ = error.what();
  }
  return true;
}

void CapturedOutput::close_pipe(Pipe& pipe) {
  if (pipe.read_end) poller_.forget(pipe.read_end.get());
  pipe.read_end.reset();
  pipe.write_end.reset();
}

void CapturedOutput::close(ProcessResult& result) {
  closed_ = true;
  for (const Stream stream : all_streams) {
    Pipe& pipe = pipes_[stream];
    while (pipe.read_end && read_some(pipe)) {
    }
    close_pipe(pipe);
    result.sizes[stream] = pipe.spool.total();
    const bool is_short = stream != Stream::checkpoint && pipe.spool.waiting() <= max_output_tail;
    while (is_short && pipe.spool.waiting() > 0) result.tails[stream] += pipe.spool.take(max_output_tail);
  }
}

void CapturedOutput::discard() {
  for (const Stream stream : all_streams) {
    close_pipe(pipes_[stream]);
    pipes_[stream].spool = {};
  }
}

bool CapturedOutput::is_drained() const {
  return std::ranges::all_of(all_streams, [&](Stream stream) { return pipes_[stream].spool.waiting() == 0; });
}

std::optional<std::pair<Stream, Bytes>> CapturedOutput::take_piece(Instant now) {
  if (is_drained()) {
    flush_at_ = never;
    return std::nullopt;
  }
  // Prompt at first, for someone watching; then rarer, so that a long, chatty task makes few records.
  if (flush_at_ == never) flush_at_ = now + std::clamp<Duration>((now - began_) / 10, 20ms, 1s);
  // Errors first: they are usually few, and a flood of output must not hold them up.
  for (const Stream stream : {Stream::err, Stream::out, Stream::checkpoint}) {
    Spool& spool = pipes_[stream].spool;
    const std::uint64_t enough = closed_ || now >= flush_at_ ? 1 : max_output_piece;
    if (allowance_ == 0 || spool.waiting() < enough) continue;
    --allowance_;
    return std::pair(stream, spool.take(max_output_piece));
  }
  return std::nullopt;
}

}  // namespace souk
