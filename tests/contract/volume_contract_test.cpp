#include "platform/content/disk_volume.hpp"
#include "tests/support/contract.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/sim/virtual/virtual_volume.hpp"

namespace souk::test {
namespace {

struct VolumeRig {
  virtual ~VolumeRig() = default;
  virtual Volume& volume() = 0;
  virtual std::string job_directory() = 0;
  virtual Bytes read(const std::string& directory, const std::string& path) = 0;
  virtual void write(const std::string& workspace, const std::string& path, const Bytes& content) = 0;

  static StockKey key_of(const Bytes& content) { return {blob_of(content), shelf_of("ann")}; }
  ManifestEntry stored(const std::string& path, const Bytes& content) {
    volume().append(key_of(content), content);
    return {.path = path, .mode = 0750, .blob = blob_of(content)};
  }
};

struct RealVolumeRig final : VolumeRig {
  Volume& volume() override { return disk; }
  std::string job_directory() override { return job.path(); }
  Bytes read(const std::string& directory, const std::string& path) override {
    return read_file(directory + '/' + path);
  }
  void write(const std::string& workspace, const std::string& path, const Bytes& content) override {
    std::filesystem::create_directories((std::filesystem::path(workspace) / path).parent_path());
    write_file(workspace + '/' + path, content);
  }

  TemporaryDirectory state;
  TemporaryDirectory job;
  DiskVolume disk{state.path(), Privacy()};
};

struct VirtualVolumeRig final : VolumeRig {
  Volume& volume() override { return memory; }
  std::string job_directory() override { return system.directories.begin()->first; }
  Bytes read(const std::string& directory, const std::string& path) override {
    const auto workspace = memory.workspace_at(directory);
    return workspace ? (*workspace)[path].content : system.files[directory + '/' + path];
  }
  void write(const std::string& workspace, const std::string& path, const Bytes& content) override {
    (*memory.workspace_at(workspace))[path].content = content;
  }

  sim::World world{1};
  sim::VirtualDisk disk;
  sim::VirtualFileSystem system{.directories = {{"/job", 1}}};
  sim::VirtualVolume memory{world, disk, system};
};

using VolumeContract = Contract<VolumeRig>;

TEST_P(VolumeContract, GrowsADraftAndSealsIt) {
  Volume& volume = rig->volume();
  const StockKey key = VolumeRig::key_of("one two");
  volume.append(key, "one ");
  EXPECT_EQ(volume.find(key).length, 4U);
  EXPECT_EQ(volume.read(key, 2, 5), std::nullopt);
  volume.append(key, "two");
  EXPECT_FALSE(volume.open().at(0).sealed);
  volume.seal({key, key});
  EXPECT_TRUE(volume.open().at(0).sealed);
  EXPECT_EQ(volume.open().at(0).key, key);
  EXPECT_EQ(volume.read(key, 2, 5), "e two");
  EXPECT_EQ(volume.read({key.blob, shelf_of("bob")}, 0, 1), std::nullopt);
  volume.remove(key);
  EXPECT_TRUE(volume.open().empty());
}

TEST_P(VolumeContract, ATaskThatOverwritesItsInputHarmsNoOther) {
  Volume& volume = rig->volume();
  const Bytes large(1 << 20, 'x');
  const Manifest files{rig->stored("in/large", large)};
  const std::string first = volume.prepare({1, "ann", files});
  const std::string second = volume.prepare({2, "ann", files});
  rig->write(first, "in/large", Bytes(large.size(), 'y'));
  volume.discard(1);
  EXPECT_TRUE(rig->read(second, "in/large") == large);
  EXPECT_TRUE(rig->read(volume.prepare({3, "ann", files}), "in/large") == large);
  EXPECT_TRUE(mentions(failure_of([&] {
                         volume.prepare({4, "bob", files});
                       }),
                       "in/large is no longer stored"));
}

TEST_P(VolumeContract, HarvestsWhatPatternsMatchAndNamesOneThatMatchesNothing) {
  Volume& volume = rig->volume();
  const std::string workspace = volume.prepare({1, "ann"});
  for (const char* path : {"a.txt", ".hidden.txt", "b.log", "deep/er/c.dat", "tree/.d", "[1]*"})
    rig->write(workspace, path, path);
  EXPECT_EQ(failure_of([&] { volume.harvest(1, {"a.txt", "*.png", "x"}); }), "nothing matches *.png");
  std::vector<std::string> paths;
  for (const ManifestEntry& entry : volume.harvest(1, {"./*.txt", "**/*.dat", "tree/", "\\[1]\\*"})) {
    if (entry.kind == EntryKind::file) paths.push_back(entry.path);
  }
  EXPECT_EQ(paths, (std::vector<std::string>{"[1]*", "a.txt", "deep/er/c.dat", "tree/.d"}));
  volume.adopt(1, VolumeRig::key_of("a.txt"));
  volume.discard(1);
  EXPECT_EQ(volume.read(VolumeRig::key_of("a.txt"), 0, 5), "a.txt");
}

TEST_P(VolumeContract, DeliversOverOlderFilesAndOnlyInsideTheDirectory) {
  const std::string directory = rig->job_directory();
  const auto deliver = [&](const ManifestEntry& entry) {
    return failure_of([&] { rig->volume().deliver({0, "ann", {entry}, directory}); });
  };
  EXPECT_EQ(deliver(rig->stored("out/result", "an older and longer text")), "");
  EXPECT_EQ(deliver(rig->stored("out/result", "new")), "");
  EXPECT_TRUE(mentions(deliver({.path = "out/result", .blob = blob_of("unknown")}), "no longer stored"));
  EXPECT_EQ(rig->read(directory, "out/result"), "new");
  EXPECT_TRUE(mentions(deliver({.path = "../beside"}), "inside the directory"));
  EXPECT_TRUE(mentions(deliver({.path = "link", .kind = EntryKind::link, .target = ".."}), "leads outside"));
}

SOUK_CONTRACT(VolumeContract, (make_rig<VolumeRig, RealVolumeRig>), (make_rig<VolumeRig, VirtualVolumeRig>));

}  // namespace
}  // namespace souk::test
