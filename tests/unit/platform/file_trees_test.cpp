#include <gtest/gtest.h>

#include "platform/content/delivery.hpp"
#include "platform/content/disk_volume.hpp"
#include "platform/content/pattern.hpp"
#include "platform/content/scan.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

Paths paths_in(const Manifest& manifest) {
  Paths paths;
  for (const ManifestEntry& entry : manifest) paths.push_back(entry.path);
  return paths;
}

TEST(Pattern, MatchesAsAShellDoesAndTakesWhatLiesBelow) {
  EXPECT_TRUE(Pattern("./data/").matches("data/.deep/x"));
  EXPECT_FALSE(Pattern("data").matches("data2"));
  EXPECT_FALSE(Pattern("*.bin").matches("sub/a.bin"));
  EXPECT_FALSE(Pattern("*.bin").matches(".a.bin"));
  EXPECT_TRUE(Pattern("**/a?.[bc]in").matches("a1.bin"));
  EXPECT_TRUE(Pattern("x/**/a.bin").matches("x/y/z/a.bin"));
  EXPECT_TRUE(Pattern("take[1].wav").matches("take[1].wav"));
  EXPECT_TRUE(Pattern(escape_pattern("a\\*[b]")).matches("a\\*[b]"));
  EXPECT_FALSE(Pattern(escape_pattern("a*")).matches("ab"));
}

TEST(Manifest, RefusesWhatCouldLeadOutside) {
  for (const char* path : {"", "/a", "a/../b", "a//b", "./a"})
    EXPECT_NE(objection_to({{.path = path}}), "") << path;
  EXPECT_NE(objection_to({{.path = "b"}, {.path = "a"}}), "");
  EXPECT_NE(objection_to({{.path = "a", .mode = 04755}}), "");
  EXPECT_NE(objection_to({{.path = "a", .kind = EntryKind::link, .target = "b"}, {.path = "a/c"}}), "");
  EXPECT_TRUE(link_stays_inside("a/link", "../b"));
  EXPECT_FALSE(link_stays_inside("a/link", "../../b"));
  EXPECT_FALSE(link_stays_inside("a/link", "other-link/.."));
}

struct FileTrees : testing::Test {
  FileTrees() {
    fs::create_directories(job + "/data/empty");
    fs::create_directories(root / "outside");
    write_file(job + "/data/run", "program");
    fs::permissions(job + "/data/run", fs::perms(0750));
    fs::create_symlink("run", job + "/data/alias");
    write_file(root / "outside/secret", "secret");
  }

  static void fill_with_program(const ManifestEntry& /*entry*/, int file, std::uint64_t offset) {
    ASSERT_EQ(pwrite(file, &"program"[offset], 7 - offset, offset), 7 - offset);
  }

  TemporaryDirectory root;
  std::string job = root / "job";
};

TEST_F(FileTrees, ATreeComesBackWithItsModesLinksAndEmptyDirectories) {
  const Manifest files = scan_inputs(job, {"data", "data/r*"}).manifest;
  EXPECT_EQ(paths_in(files), (Paths{"data", "data/alias", "data/empty", "data/run"}));
  const TemporaryDirectory copy;
  Tree tree(copy.path());
  write_into(tree, files, fill_with_program);
  EXPECT_EQ(scan_inputs(copy.path(), {"."}).manifest, files);
  EXPECT_EQ(fs::status(copy / "data/run").permissions(), fs::perms(0750));
  EXPECT_EQ(paths_in(outdated_in(tree, files)), Paths{});
  write_file(copy / "data/run", "PROGRAM");
  EXPECT_EQ(paths_in(outdated_in(tree, files)), Paths{"data/run"});
}

TEST_F(FileTrees, InputsFromOutsideTakeTheirLastName) {
  fs::create_symlink(root / "outside/secret", job + "/named");
  const Manifest files = scan_inputs(job, {"../outside", root / "outside/s*", "named"}).manifest;
  EXPECT_EQ(paths_in(files), (Paths{"named", "outside", "outside/secret", "secret"}));
  EXPECT_EQ(files.front().blob, blob_of("secret"));
  write_file(job + "/secret", "another");
  EXPECT_TRUE(mentions(failure_of([&] {
                         scan_inputs(job, {"secret", "../outside/secret"});
                       }),
                       "both be called secret"));
}

TEST_F(FileTrees, ABadInputIsNamed) {
  EXPECT_EQ(failure_of([&] { scan_inputs(job, {"data", "absent"}); }), "there is no file absent");
  const auto grow = [&](std::uint64_t /*done*/, std::uint64_t /*total*/) {
    write_file(job + "/data/run", "a longer program");
  };
  EXPECT_TRUE(mentions(failure_of([&] { scan_inputs(job, {"data"}, grow); }), "data/run changed"));
  mkfifo((job + "/data/pipe").c_str(), 0600);
  EXPECT_TRUE(mentions(failure_of([&] { scan_inputs(job, {"data"}); }), "data/pipe is not a regular file"));
}

TEST_F(FileTrees, OutputsNeverComeFromOutside) {
  fs::create_symlink("../outside", job + "/door");
  fs::create_symlink(root / "outside/secret", job + "/data/leak");
  for (const char* pattern :
       {"door", "door/secret", "*/secret", "data", "data/leak", "../outside", "\\../outside"})
    EXPECT_NE(failure_of([&] { scan_outputs(job, {pattern}); }), "") << pattern;
  EXPECT_EQ(scan_outputs(job, {"data/alias"}).manifest.at(0).blob, blob_of("program"));
}

TEST_F(FileTrees, DeliveryFollowsNoLinkAndLeavesNoDamagedFile) {
  fs::create_symlink("../outside", job + "/door");
  fs::create_symlink("../outside/secret", job + "/file");
  Tree tree(job);
  const auto write = [&](const char* path, const char* content) {
    return failure_of(
        [&] { write_into(tree, {{.path = path, .blob = blob_of(content)}}, fill_with_program); });
  };
  EXPECT_TRUE(mentions(write("door/secret", "program"), "symbolic link"));
  EXPECT_EQ(write("file", "program"), "");
  EXPECT_EQ(read_file(root / "outside/secret"), "secret");
  EXPECT_TRUE(mentions(write("data/empty/bad", "PROGRAM"), "damaged"));
  EXPECT_TRUE(fs::is_empty(job + "/data/empty"));
}

TEST_F(FileTrees, AnUnchangedCopyServesTheNextTaskAndLeftoversGoAtRestart) {
  DiskVolume volume(root.path(), Privacy());
  const Bytes large(1 << 20, 'x');
  const StockKey key{blob_of(large), shelf_of("ann")};
  const Manifest files{{.path = "in", .blob = key.blob}};
  volume.append(key, large);
  volume.prepare({1, "ann", files});
  volume.discard(1);
  volume.remove(key);
  const std::string input = volume.prepare({2, "ann", files}) + "/in";
  EXPECT_TRUE(read_file(input) == large);

  const auto time = fs::last_write_time(input);
  struct stat before {};
  struct stat after {};
  stat(input.c_str(), &before);
  do {
    write_file(input, Bytes(large.size(), 'y'));
    fs::last_write_time(input, time);
    stat(input.c_str(), &after);
  } while (after.st_ctim.tv_nsec == before.st_ctim.tv_nsec);
  volume.discard(2);
  EXPECT_TRUE(mentions(failure_of([&] { volume.prepare({3, "ann", files}); }), "no longer stored"));
  volume.open();
  EXPECT_FALSE(fs::exists(root / "workspaces"));
}

}  // namespace
}  // namespace souk::test
