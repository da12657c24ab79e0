#include <gtest/gtest.h>

#include "platform/content/content_protocol.hpp"
#include "platform/content/hashing.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/inbox.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {
namespace {

constexpr Kind asker_kind{40};
constexpr AgentId job{Kind{17}, NodeId{1}, 1};
constexpr std::uint64_t megabyte = 1 << 20;

Bytes text_of(std::size_t size, std::uint64_t seed = 0) {
  sim::Random random(seed);
  Bytes text(size, '\0');
  for (std::size_t index = 0; index < size; index += 97) text[index] = static_cast<char>(random.next());
  return text;
}

struct Content : testing::Test, Service {
  static std::vector<Member> members() {
    std::vector<Member> all = sim::make_members(3);
    // These two reach each other only through the first.
    all[1].contact.endpoints = all[2].contact.endpoints = {};
    return all;
  }

  Content()
      : grid(1, members(), [this](sim::VirtualHost& host) { host.container().attach(asker_kind, *this); }) {
    for (sim::VirtualHost& host : grid.hosts) {
      host.cache_limit = 3 * megabyte;
      host.client().account = "ann";
    }
    grid.boot();
    for (const int node : {1, 2})
      grid.hosts[node].client().ask(address_at(id(0), kinds::content), AskContentUsage{});
  }

  void handle(const Envelope& envelope) override { inbox.post(envelope); }
  NodeId id(int node) { return grid.hosts[node].id(); }

  template <class Message>
  void tell(int node, const Message& message) {
    grid.hosts[node].mailbox().post(
        make_envelope(address_at(id(node), kinds::content), address_at(id(node), asker_kind), message));
  }
  template <class Answer, class Message>
  Answer ask(int node, const Message& message) {
    inbox.envelopes.clear();
    tell(node, message);
    grid.world.run_until([&] { return !inbox.envelopes.empty(); }, 10min);
    return inbox.all<Answer>().at(0);
  }

  Supply obtain(int node, std::vector<Blob> blobs, std::vector<NodeId> holders = {},
                std::optional<Pin> pin = {}) {
    return ask<Obtained>(node, Obtain{0, "ann", {{std::move(blobs), std::move(holders)}}, pin}).supply;
  }
  ContentUsage usage(int node) { return ask<ContentUsage>(node, AskContentUsage{}); }
  PiecesStored upload(int node, std::vector<Piece> pieces) {
    return grid.hosts[node]
        .client()
        .ask_for<PiecesStored>(address_at(id(node), kinds::stockroom), Pieces{.pieces = std::move(pieces)})
        .value();
  }
  Blob put(int node, const Bytes& text) {
    const Blob blob = blob_of(text);
    upload(node, {{blob, 0, text}});
    EXPECT_TRUE(obtain(node, {blob}, {}, Pin{job}).succeeded());
    return blob;
  }
  std::size_t files_on(int node) { return grid.hosts[node].disk().content.size(); }

  Inbox inbox;
  sim::VirtualGrid grid;
};

TEST_F(Content, CrossesOnceThroughARelayHoweverManyAsk) {
  const Blob blob = put(1, text_of(2 * megabyte));
  for (std::uint64_t token = 0; token < 5; ++token) tell(2, Obtain{token, "ann", {{{blob}, {id(1)}}}});
  inbox.envelopes.clear();
  ASSERT_TRUE(grid.world.run_until([&] { return inbox.envelopes.size() == 5; }, 1min));
  const Inflow inflow = inbox.all<Obtained>().back().supply.inflows.at(0);
  EXPECT_EQ(inflow.source, id(1));
  EXPECT_EQ(inflow.bytes, blob.size);
  EXPECT_GT(inflow.time, 0s);
  EXPECT_TRUE(obtain(2, {blob}, {id(1)}).succeeded());
  EXPECT_EQ(usage(2).received, blob.size);
}

TEST_F(Content, ArrivesWholeOverALinkThatLosesRepeatsAndReorders) {
  const Bytes text = text_of(megabyte);
  std::vector<Blob> blobs{put(0, text)};
  for (int file = 0; file < 200; ++file) blobs.push_back(put(0, std::to_string(file)));
  grid.network.faults = {.loss = 0.1, .repeat = 0.1, .jitter = 5ms};
  EXPECT_TRUE(obtain(1, blobs, {id(0)}).succeeded());
  EXPECT_TRUE(grid.hosts[1].volume().read({blobs[0], shelf_of("ann")}, 0, text.size()) == text);
}

TEST_F(Content, ManySmallFilesShareTheirPackets) {
  std::vector<Piece> pieces;
  std::vector<Blob> blobs;
  for (int file = 0; file < 1000; ++file) {
    blobs.push_back(blob_of(std::to_string(file)));
    pieces.push_back({blobs.back(), 0, std::to_string(file)});
  }
  upload(0, pieces);
  const std::uint64_t before = grid.network.traffic().packets;
  EXPECT_TRUE(obtain(1, blobs, {id(0)}, Pin{job}).succeeded());
  EXPECT_LT(grid.network.traffic().packets - before, 50U);
}

TEST_F(Content, GoesOnFromAnotherHolderWhereTheFirstFellSilent) {
  const Blob blob = put(1, text_of(6 * megabyte));
  put(2, text_of(6 * megabyte));
  tell(0, Obtain{0, "ann", {{{blob}, {id(1), id(2)}}}});
  grid.world.run_until([&] { return grid.network.received_by(id(0)).bytes > 2 * megabyte; }, 1min);
  grid.hosts[1].crash();
  EXPECT_EQ(obtain(0, {blob}, {id(1)}).inflows.size(), 2U);
  EXPECT_EQ(usage(0).received, blob.size);
}

TEST_F(Content, SaysWhoWasSilentAndTakesNothingDamaged) {
  const Blob blob = put(1, "text");
  grid.hosts[1].disk().content.begin()->second.bytes = "test";
  grid.hosts[2].crash();
  const Supply supply = obtain(0, {blob, blob_of("unknown")}, {id(1), id(2)});
  ASSERT_EQ(supply.missing.size(), 2U);
  EXPECT_EQ(supply.missing[0].silent, std::vector{id(2)});
  EXPECT_EQ(files_on(0), 0U);
}

TEST_F(Content, AnUploadResumesAfterARestartAndExpiresUnclaimed) {
  const Bytes text = text_of(4 * megabyte);
  const Blob blob = blob_of(text);
  upload(0, {{blob, 0, text.substr(0, 1000)}});
  const auto synced = grid.hosts[0].disk().content;
  grid.hosts[0].crash();
  grid.hosts[0].disk().content = synced;
  grid.hosts[0].boot();
  const auto lacked =
      grid.hosts[0].client().ask_for<ContentLacked>(address_at(id(0), kinds::content), OfferContent{{blob}});
  EXPECT_EQ(lacked.value().blobs.at(0).second, 1000U);
  EXPECT_EQ(upload(0, {{blob, 1000, text.substr(1000)}}).receipts.at(0).fate, PieceReceipt::Fate::completed);
  grid.world.run_for(upload_lifetime - 1min);
  EXPECT_EQ(files_on(0), 1U);
  grid.world.run_for(2min);
  EXPECT_EQ(files_on(0), 0U);
}

TEST_F(Content, KnowingAHashGivesAnotherAccountNothing) {
  const Blob blob = put(0, "secret");
  EXPECT_EQ(ask<Obtained>(1, Obtain{0, "bob", {{{blob}, {id(0)}}}}).supply.missing.size(), 1U);
  sim::VirtualClient& client = grid.hosts[0].client();
  const auto read = [&] {
    return client
        .ask_for<Pieces>(address_at(id(0), kinds::stockroom), ReadPieces{0, shelf_of("ann"), {{blob, 0, 6}}})
        .value()
        .pieces.at(0)
        .data;
  };
  EXPECT_EQ(read(), "secret");
  client.account = "bob";
  EXPECT_EQ(read(), std::nullopt);
}

TEST_F(Content, TheLeastRecentlyUsedLeavesTheCache) {
  std::vector<Blob> blobs(4);
  for (int file = 0; file < 4; ++file) blobs[file] = put(0, text_of(megabyte, file));
  for (const int file : {0, 1, 2, 0, 3}) obtain(1, {blobs[file]}, {id(0)});
  EXPECT_EQ(usage(1).cached, 3 * megabyte);
  const Supply supply = obtain(1, blobs);
  ASSERT_EQ(supply.missing.size(), 1U);
  EXPECT_EQ(supply.missing[0].blob, blobs[1]);
  EXPECT_TRUE(grid.world.run_until([&] { return files_on(1) == 3; }, 1s));
}

TEST_F(Content, PinsOutlastCrashesUntilReleasedOrNoLongerRenewed) {
  const Blob blob = put(0, text_of(4 * megabyte));
  for (const int node : {0, 1}) {
    obtain(node, {blob}, {id(0)}, Pin{job, 1min});
    grid.hosts[node].restart();
  }
  for (int turn = 0; turn < 3; ++turn) {
    grid.world.run_for(40s);
    tell(1, RenewPins{job});
  }
  EXPECT_TRUE(obtain(1, {blob}).succeeded());
  grid.world.run_for(2min);
  EXPECT_EQ(files_on(1), 0U);
  EXPECT_EQ(files_on(0), 1U);
  tell(0, ReleasePins{job});
  grid.world.run_for(1s);
  EXPECT_EQ(files_on(0), 0U);
  EXPECT_EQ(grid.hosts[0].disk().row_count(), 0U);
}

TEST_F(Content, AFullDiskIsReportedAndTheNextTrySucceeds) {
  const Blob blob = put(0, "text");
  grid.hosts[1].disk().room = sim::VirtualDisk::Room::reserve_only;
  EXPECT_TRUE(mentions(obtain(1, {blob}, {id(0)}).problem, "No space left"));
  grid.hosts[1].disk().room = sim::VirtualDisk::Room::plenty;
  EXPECT_TRUE(obtain(1, {blob}, {id(0)}).succeeded());
}

TEST_F(Content, AProgramsOutputGoesFromItsWorkspaceToTheJobsDirectory) {
  const Blob input = put(0, "input");
  grid.hosts[1].programs.behaviour = [](const sim::RunFacts& facts) {
    return sim::Program{.files = {{"out", {facts.workspace->at("in").content + " and more"}}}};
  };
  const auto ready = ask<WorkspaceReady>(
      1, PrepareWorkspace{7, "ann", {{.path = "in", .blob = input}}, {{{input}, {id(0)}}}});
  grid.hosts[1].mailbox().post(make_envelope(address_at(id(1), kinds::processes),
                                             address_at(id(1), asker_kind),
                                             StartProcess{.lease_end = never, .workspace = ready.directory}));
  grid.world.run_for(1s);
  const Manifest outputs = ask<Harvested>(1, HarvestWorkspace{7, {"o*"}, {job, 1min}}).files;
  tell(1, DiscardWorkspace{7});
  grid.world.run_for(1s);
  EXPECT_EQ(grid.hosts[1].volume().workspace_count(), 0U);
  grid.hosts[1].restart();
  grid.hosts[1].client().ask(address_at(id(0), kinds::content), AskContentUsage{});

  EXPECT_TRUE(obtain(0, blobs_of(outputs), {id(1)}, Pin{job}).succeeded());
  grid.hosts[0].files().make_directory("/job");
  EXPECT_EQ(ask<Delivered>(0, Deliver{0, "ann", outputs, "/job"}).problem, "");
  EXPECT_EQ(grid.hosts[0].file_system->files["/job/out"], "input and more");
}

}  // namespace
}  // namespace souk::test
