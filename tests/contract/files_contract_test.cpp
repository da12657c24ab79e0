#include "platform/files/directory_identity.hpp"
#include "platform/files/file_service.hpp"
#include "platform/process/trial.hpp"
#include "tests/support/contract.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/inbox.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/shared_nursery.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/sim/virtual/memory_store.hpp"
#include "tools/sim/virtual/virtual_files.hpp"

namespace souk::test {
namespace {

std::unique_ptr<sim::VirtualDisk> disk_with_two_records() {
  auto disk = std::make_unique<sim::VirtualDisk>();
  disk->apply({{"a1", pack(Bytes("one "))}, {"a2", pack(Bytes("two "))}});
  return disk;
}

struct FilesRig {
  virtual ~FilesRig() = default;
  virtual Service& service() = 0;
  virtual DirectoryIdentity directory() = 0;
  virtual Bytes content_of(const std::string& path) = 0;
  virtual bool run_until(const std::function<bool()>& condition) = 0;

  template <class Answer, class Request>
  Answer ask(const Request& request) {
    inbox.envelopes.clear();
    service().handle(
        make_envelope(address_at(NodeId{1}, kinds::files), address_at(NodeId{1}, Kind{16}), request));
    run_until([this] { return !inbox.envelopes.empty(); });
    return inbox.all<Answer>().at(0);
  }

  Inbox inbox;
};

struct RealFilesRig final : FilesRig {
  Service& service() override { return files; }
  DirectoryIdentity directory() override { return *identify_directory(root.path()); }
  Bytes content_of(const std::string& path) override { return read_file(path); }
  bool run_until(const std::function<bool()>& condition) override { return loop.run_until(condition); }

  TemporaryDirectory root;
  RealLoop loop;
  FileService files{disk_with_two_records(), loop.poller, inbox, Privacy(),
                    [](const CheckPaths& request) { return try_guest(shared_nursery(), request); }};
};

struct VirtualFilesRig final : FilesRig {
  Service& service() override { return files; }
  DirectoryIdentity directory() override { return files.make_directory("/project"); }
  Bytes content_of(const std::string& path) override { return system.files[path]; }
  bool run_until(const std::function<bool()>& condition) override { return world.run_until(condition, 1s); }

  sim::World world{1};
  sim::VirtualFileSystem system;
  std::unique_ptr<sim::VirtualDisk> disk = disk_with_two_records();
  sim::VirtualFiles files{world, system, *disk, inbox};
};

using FilesContract = Contract<FilesRig>;

TEST_P(FilesContract, RecognizesItsOwnDirectory) {
  const auto checked = rig->ask<PathsChecked>(CheckPaths{.token = 5, .directory = rig->directory()});
  EXPECT_EQ(checked.token, 5U);
  EXPECT_EQ(checked.problem, "");
}

TEST_P(FilesContract, NamesWhatIsMissing) {
  DirectoryIdentity directory = rig->directory();
  const std::string missing = directory.path + "/missing";
  EXPECT_EQ(rig->ask<PathsChecked>(CheckPaths{.paths = {directory.path, missing}}).problem,
            "lacks " + missing);
  directory.path = missing;
  EXPECT_EQ(rig->ask<PathsChecked>(CheckPaths{.directory = directory}).problem, "does not see " + missing);
}

TEST_P(FilesContract, TakesOnlyAMarkerAsProofOfAnotherHostsDirectory) {
  DirectoryIdentity directory = rig->directory();
  directory.boot = "another host";
  EXPECT_TRUE(rig->ask<PathsChecked>(CheckPaths{.directory = directory}).needs_marker);
  EXPECT_TRUE(mentions(rig->ask<PathsChecked>(CheckPaths{0, directory, "unplanted"}).problem, "different"));
  const std::string marker = rig->ask<MarkerPlanted>(PlantMarker{0, directory}).marker;
  EXPECT_EQ(rig->ask<PathsChecked>(CheckPaths{0, directory, marker}).problem, "");
}

TEST_P(FilesContract, PlantsNoMarkerInADirectoryThatWasReplaced) {
  DirectoryIdentity directory = rig->directory();
  ++directory.inode;
  EXPECT_EQ(rig->ask<MarkerPlanted>(PlantMarker{0, directory}).marker, "");
}

TEST_P(FilesContract, ExportsRecordsAndTailsOverAnOlderFile) {
  const std::string path = rig->directory().path + "/new/folder/out";
  rig->ask<FilesExported>(ExportFiles{.files = {{1, path, {{.tail = "an older and longer text"}}, 24}}});
  const auto report =
      rig->ask<FilesExported>(ExportFiles{.files = {{2, path, {{{"a", "b"}, "three"}, {{}, "!"}}, 14}}});
  EXPECT_EQ(report.problems.at(2), "");
  EXPECT_EQ(rig->content_of(path), "one two three!");
}

TEST_P(FilesContract, OneBadFileSpoilsNoOther) {
  const std::string root = rig->directory().path;
  const auto report =
      rig->ask<FilesExported>(ExportFiles{.files = {{1, root}, {2, root + "/good", {{.tail = "ok"}}, 2}}});
  EXPECT_TRUE(mentions(report.problems.at(1), "not a regular file"));
  EXPECT_EQ(report.problems.at(2), "");
  EXPECT_EQ(rig->content_of(root + "/good"), "ok");
}

SOUK_CONTRACT(FilesContract, (make_rig<FilesRig, RealFilesRig>), (make_rig<FilesRig, VirtualFilesRig>));

}  // namespace
}  // namespace souk::test
