// What agents and clients ask of a node's content agent, at `kinds::content`. Each account's content is
// apart from the others'. Answers come as mail; a restart forgets all questions, and all workspaces.
#pragma once

#include <map>

#include <optional>

#include "platform/content/manifest.hpp"
#include "platform/core/time.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/files/persona.hpp"

namespace souk {

/// Keeps content on this node's disk, across restarts.
struct Pin {
  AgentId owner;
  /// It ends this long after the owner's last pin or RenewPins here, or after a restart. With zero it lasts
  /// until released, and no later pin of the same content shortens that.
  Duration lifetime{};
  SOUK_FIELDS(owner, lifetime)
};

/// Content, and the nodes to try for it, in order.
struct Sourced {
  std::vector<Blob> blobs;
  std::vector<NodeId> holders;
  SOUK_FIELDS(blobs, holders)
};

struct Shortfall {
  Blob blob;
  /// The holders that were tried and did not answer. The others that were named lack it, or it is damaged.
  std::vector<NodeId> silent;
  SOUK_FIELDS(blob, silent)
};

/// What came from one node. `time` is these bytes' share of the link's, so the ratio is the link's speed.
struct Inflow {
  NodeId source{};
  std::uint64_t bytes = 0;
  Duration time{};
  SOUK_FIELDS(source, bytes, time)
};

/// How a request that needs content here turned out.
struct Supply {
  std::vector<Shortfall> missing;
  /// A sentence, if this node is at fault: its disk is full, say.
  std::string problem;
  std::vector<Inflow> inflows;
  SOUK_FIELDS(missing, problem, inflows)

  bool succeeded() const { return missing.empty() && problem.empty(); }
};

/// Has that content here. With no holders it only pins what is here, such as an upload. Answered by Obtained,
/// with a pin only once content and pin are on disk. The pin stands even for what is missing.
struct Obtain {
  std::uint64_t token = 0;
  std::string account;
  std::vector<Sourced> wanted;
  std::optional<Pin> pin;
  SOUK_MESSAGE(Obtain, token, account, wanted, pin)
};

struct Obtained {
  std::uint64_t token = 0;
  Supply supply;
  SOUK_MESSAGE(Obtained, token, supply)
};

/// From any node. Not answered.
struct RenewPins {
  AgentId owner;
  SOUK_MESSAGE(RenewPins, owner)
};

/// From any node. Not answered. What no one else pins becomes cache. Without `only`, the owner's unanswered
/// Obtains are dropped as well.
struct ReleasePins {
  AgentId owner;
  std::optional<std::vector<Blob>> only;
  SOUK_MESSAGE(ReleasePins, owner, only)
};

/// Makes a directory with private copies of these files, first obtaining what `sources` name. The sender
/// numbers its own workspaces, and must discard each, even one that failed. Answered by WorkspaceReady.
struct PrepareWorkspace {
  std::uint64_t workspace = 0;
  std::string account;
  Manifest files;
  std::vector<Sourced> sources;
  SOUK_MESSAGE(PrepareWorkspace, workspace, account, files, sources)
};

struct WorkspaceReady {
  std::uint64_t workspace = 0;
  /// Empty unless the supply has succeeded.
  std::string directory;
  Supply supply;
  SOUK_MESSAGE(WorkspaceReady, workspace, directory, supply)
};

/// The contents of files, by their paths.
using WrittenFiles = std::map<std::string, Bytes>;

/// Once, after the task has ended: stores what the patterns match. Answered by Harvested, once that is on
/// disk.
struct HarvestWorkspace {
  std::uint64_t workspace = 0;
  std::vector<std::string> patterns;
  Pin pin;
  /// Put there first, for a task that has not worked in the directory itself.
  WrittenFiles written;
  SOUK_MESSAGE(HarvestWorkspace, workspace, patterns, pin, written)
};

struct Harvested {
  std::uint64_t workspace = 0;
  Manifest files;
  /// The task's fault: a sentence that names the first pattern with no match, or a file that cannot be taken.
  std::string missing;
  /// This node's fault.
  std::string problem;
  SOUK_MESSAGE(Harvested, workspace, files, missing, problem)
};

/// At any time. Questions about the workspace that are still open get no answer, and nor does this.
struct DiscardWorkspace {
  std::uint64_t workspace = 0;
  SOUK_MESSAGE(DiscardWorkspace, workspace)
};

/// Writes files whose content is here into a directory. Each appears whole and on disk, and only inside it.
/// Deliveries are carried out in order. Answered by Delivered.
struct Deliver {
  std::uint64_t token = 0;
  std::string account;
  Manifest files;
  std::string directory;
  Persona persona;
  SOUK_MESSAGE(Deliver, token, account, files, directory, persona)
};

struct Delivered {
  std::uint64_t token = 0;
  /// A sentence that names the file; empty if all is well.
  std::string problem;
  SOUK_MESSAGE(Delivered, token, problem)
};

/// From a client that is about to upload. Answered by ContentLacked. The content is kept for a pin to claim
/// for `upload_lifetime`, and is cache after that.
struct OfferContent {
  std::vector<Blob> blobs;
  SOUK_MESSAGE(OfferContent, blobs)
};

inline constexpr Duration upload_lifetime = 1h;

struct ContentLacked {
  /// Each with the number of bytes that are here already.
  std::vector<std::pair<Blob, std::uint64_t>> blobs;
  SOUK_MESSAGE(ContentLacked, blobs)
};

/// From anyone. Answered by ContentUsage.
struct AskContentUsage {
  SOUK_MESSAGE(AskContentUsage)
};

/// In bytes.
struct ContentUsage {
  /// What nothing pins or uses, and its bound.
  std::uint64_t cached = 0;
  std::uint64_t cache_limit = 0;
  std::uint64_t in_use = 0;
  /// From nodes and clients since the node started, repeats included.
  std::uint64_t received = 0;
  SOUK_MESSAGE(ContentUsage, cached, cache_limit, in_use, received)
};

}  // namespace souk
