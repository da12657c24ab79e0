#include "tools/client/staging.hpp"

#include <algorithm>
#include <cerrno>
#include <deque>

#include "agents/protocol/staging_protocol.hpp"
#include "platform/content/delivery.hpp"
#include "platform/content/stock_protocol.hpp"
#include "platform/content/volume.hpp"

namespace souk {
namespace {

using Fate = PieceReceipt::Fate;

constexpr int max_tries = 4;
constexpr Duration call_timeout = 15s;
constexpr std::size_t files_per_call = 512;

/// Content, with how much of it has been dealt with.
using Backlog = std::deque<std::pair<Blob, std::uint64_t>>;

/// Sizes calls so that each takes a fraction of a second, however fast the link is.
class Pace {
 public:
  /// Takes the next call's worth from the backlog.
  std::vector<Span> take(Backlog& backlog) {
    const Duration taken = clock_.now() - std::exchange(last_call_, clock_.now());
    size_ = std::clamp<std::uint64_t>(taken < 250ms ? 2 * size_ : size_ / 2, 32 << 10, max_pieces_size / 4);
    std::vector<Span> spans;
    for (std::uint64_t room = size_; room > 0 && spans.size() < files_per_call && !backlog.empty();) {
      auto& [blob, offset] = backlog.front();
      const Span& span = spans.emplace_back(
          Span{blob, offset, static_cast<std::uint32_t>(std::min(room, blob.size - offset))});
      room -= span.length;
      offset += span.length;
      if (offset == blob.size) backlog.pop_front();
    }
    return spans;
  }

 private:
  HostClock clock_;
  Instant last_call_ = clock_.now();
  std::uint64_t size_ = 64 << 10;
};

/// For questions that may be asked twice, so that a transfer outlasts a broken link or a node's restart.
template <class Answer, class Question>
Answer insist(Connection& connection, const Address& to, const Question& question) {
  const Envelope envelope = make_envelope(to, {}, question);
  const HostClock clock;
  for (const Instant end = clock.now() + (max_tries - 1) * call_timeout; clock.now() < end;) {
    if (const std::optional<Envelope> answer = connection.exchange(envelope, call_timeout))
      return open_answer<Answer>(*answer);
  }
  return connection.ask<Answer>(to, question, call_timeout);
}

std::uint64_t bytes_left_in(const Backlog& backlog) {
  std::uint64_t bytes = 0;
  for (const auto& [blob, offset] : backlog) bytes += blob.size - offset;
  return bytes;
}

Error changed(const std::string& origin) {
  return {Fault::input, origin + " changed while it was being read; try again when it is complete"};
}

Piece read_piece(const Tree& tree, const std::string& origin, const Span& span) {
  const Descriptor file = Tree::Place{tree.root(), origin}.open();
  std::optional<Bytes> data = file ? read_at(file.get(), span.offset, span.length) : std::nullopt;
  if (!data) throw Error(Fault::input, "cannot read " + origin + ": " + errno_text(errno));
  if (data->size() < span.length) throw changed(origin);
  return {span.blob, span.offset, std::move(data)};
}

/// Sends the backlog once. What the node finds damaged is added to `damaged`.
void send_all(Connection& connection, const Tree& directory, const ScannedTree& tree, Backlog backlog,
              std::set<Blob>& damaged, const Progress& progress) {
  const std::uint64_t total = bytes_left_in(backlog);
  std::uint64_t done = 0;
  for (Pace pace; !backlog.empty();) {
    Pieces pieces;
    for (const Span& span : pace.take(backlog))
      pieces.pieces.push_back(read_piece(directory, tree.origins.at(span.blob), span));
    const auto stored = insist<PiecesStored>(connection, address_at(this_node, kinds::stockroom), pieces);
    for (const PieceReceipt& receipt : stored.receipts) {
      const std::string& origin = tree.origins.at(receipt.blob);
      if (receipt.fate == Fate::unwritable)
        throw Error(Fault::operation, "cannot upload " + origin + ": the node " + stored.problem);
      // The first time, the damage may have been in what an earlier upload left.
      if (receipt.fate == Fate::damaged && !damaged.insert(receipt.blob).second) throw changed(origin);
      if (receipt.fate == Fate::early) return;
      done += receipt.bytes;
    }
    if (progress) progress(done, total);
  }
}

/// Reads content from a node in the order in which it will be asked for, many small files to a call.
class Downloader {
 public:
  Downloader(Connection& connection, NodeId holder, const Manifest& files, const Progress& progress)
      : connection_(connection),
        holder_(address_at(holder, kinds::stockroom)),
        progress_(progress),
        total_(size_of(files)) {
    for (const ManifestEntry& entry : files) {
      if (entry.blob.size > 0) backlog_.emplace_back(entry.blob, 0);
    }
  }

  void fill(const ManifestEntry& entry, int file, std::uint64_t offset) {
    lseek(file, static_cast<off_t>(offset), SEEK_SET);
    while (offset < entry.blob.size) {
      const Piece piece = piece_at(entry.blob, offset);
      if (!piece.data || piece.data->empty()) throw content_gone(entry);
      if (!write_all(file, *piece.data)) throw_errno("cannot write " + entry.path);
      offset += piece.data->size();
      done_ += piece.data->size();
      if (progress_) progress_(std::min(done_, total_), total_);
    }
  }

 private:
  Piece piece_at(const Blob& blob, std::uint64_t offset) {
    // Pieces are out of step only where a file was partly there.
    const auto is_wanted = [&](const Piece& piece) { return piece.blob == blob && piece.offset == offset; };
    ready_.erase(ready_.begin(), std::ranges::find_if(ready_, is_wanted));
    if (ready_.empty()) {
      if (!backlog_.empty() && backlog_.front().first == blob) backlog_.pop_front();
      backlog_.emplace_front(blob, offset);
      auto answer = insist<Pieces>(connection_, holder_, ReadPieces{.spans = pace_.take(backlog_)});
      std::ranges::move(answer.pieces, std::back_inserter(ready_));
      if (ready_.empty()) return {};
    }
    Piece piece = std::move(ready_.front());
    ready_.pop_front();
    return piece;
  }

  Connection& connection_;
  Address holder_;
  const Progress& progress_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  Pace pace_;
  Backlog backlog_;
  std::deque<Piece> ready_;
};

}  // namespace

void upload(Connection& connection, const std::string& directory, const ScannedTree& tree,
            const Progress& progress) {
  const OfferContent offer{blobs_of(tree.manifest)};
  if (offer.blobs.empty()) return;
  const Tree files(directory);
  std::set<Blob> damaged;
  for (int round = 0;; ++round) {
    const auto lacked = insist<ContentLacked>(connection, address_at(this_node, kinds::content), offer).blobs;
    if (lacked.empty()) return;
    if (round == max_tries) {
      throw Error(Fault::operation, "cannot upload " + tree.origins.at(lacked.front().first) +
                                        ": the node keeps losing it; see the node's log");
    }
    send_all(connection, files, tree, {lacked.begin(), lacked.end()}, damaged, progress);
  }
}

bool stages_out(const Spec& job) {
  return !job.spec.recipe.outputs.empty() ||
         std::ranges::any_of(job.steps, [](const Step& step) { return !step.spec.recipe.outputs.empty(); });
}

bool is_seen_here(const DirectoryIdentity& directory) {
  const std::optional<DirectoryIdentity> here = identify_directory(directory.path);
  return here && here->inode == directory.inode;
}

std::optional<DirectoryIdentity> directory_awaiting_outputs(JobHandle& job) {
  const std::optional<Spec> spec = job.ask_if_there<Spec>(AskSpec{});
  if (!spec || !stages_out(*spec) || job.ask<OutputList>(ListOutputs{}).delivered) return std::nullopt;
  return spec->spec.directory;
}

Manifest list_outputs(JobHandle& job) {
  std::vector<ManifestEntry> entries;
  for (std::optional<TaskIndex> from = 0; from;) {
    auto page = job.ask<OutputList>(ListOutputs{*from});
    std::ranges::move(page.entries, std::back_inserter(entries));
    from = page.next;
  }
  return make_manifest(std::move(entries));
}

std::size_t download(Connection& connection, NodeId holder, const Manifest& files,
                     const std::string& directory, const Progress& progress) {
  Tree tree(directory);
  const Manifest outdated = outdated_in(tree, files);
  Downloader downloader(connection, holder, outdated, progress);
  write_into(tree, outdated, [&](const ManifestEntry& entry, int file, std::uint64_t offset) {
    downloader.fill(entry, file, offset);
  });
  return outdated.size() - std::ranges::count(outdated, EntryKind::directory, &ManifestEntry::kind);
}

}  // namespace souk
