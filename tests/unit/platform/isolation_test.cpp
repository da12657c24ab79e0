#include <gtest/gtest.h>

#include "platform/files/job_directory.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/process_rig.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

namespace fs = std::filesystem;

struct PassTest : testing::Test {
  PassTest() {
    for (const std::string& path : {project, state, other}) fs::create_directories(path);
  }
  bool is_lent(const std::string& path, const std::string& account = "alice") const {
    return failure_of([&] { open_lent_directory(path, account, Privacy({state})); }).empty();
  }
  std::string objection_to_writing(const std::string& path) const {
    return failure_of([&] { JobDirectory({true, "alice"}, project, Privacy({state})).place_of(path, 022); });
  }

  TemporaryDirectory root;
  std::string project = root / "project";
  std::string state = root / "project/state";
  std::string other = root / "other";
  std::string pass = project + "/.souk-pass-alice";
};

TEST_F(PassTest, LendsOneDirectoryToOneAccount) {
  EXPECT_FALSE(is_lent(project));
  leave_pass(project, "alice");
  EXPECT_TRUE(is_lent(project));
  fs::copy_file(pass, project + "/.souk-pass-bob");
  EXPECT_FALSE(is_lent(project, "bob"));
  fs::copy_file(pass, other + "/.souk-pass-alice");
  EXPECT_FALSE(is_lent(other));
}

TEST_F(PassTest, IsVoidIfOthersMayWriteIt) {
  leave_pass(project, "alice");
  fs::permissions(pass, fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(is_lent(project));
}

TEST_F(PassTest, IsVoidUnlessTheDirectorysOwnerMadeIt) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  leave_pass(project, "alice");
  ASSERT_EQ(chown(pass.c_str(), 1, 1), 0);
  EXPECT_FALSE(is_lent(project));
}

TEST_F(PassTest, NeverOpensTheStateDirectory) {
  leave_pass(state, "alice");
  ASSERT_TRUE(fs::exists(state + "/.souk-pass-alice"));
  EXPECT_FALSE(is_lent(state));
}

TEST_F(PassTest, LetsASandboxedJobWriteOnlyBeneathItsDirectory) {
  EXPECT_TRUE(mentions(objection_to_writing("out"), "has no pass"));
  leave_pass(project, "alice");
  EXPECT_EQ(objection_to_writing("new/folder/out"), "");
  EXPECT_TRUE(fs::is_directory(project + "/new/folder"));
  fs::create_directory_symlink(other, project + "/link");
  for (const std::string& path :
       {other + "/out", state + "/out", project + "/../out", project + "/link/a/out"})
    EXPECT_TRUE(mentions(objection_to_writing(path), "writes only within")) << path;
  EXPECT_TRUE(fs::is_empty(other));
}

TEST(RemoveTree, RemovesAnyDepthAndFollowsNoLink) {
  const TemporaryDirectory root;
  fs::path deep = root / "tree";
  for (int level = 0; level < 300; ++level) deep /= "d";
  fs::create_directories(deep);
  fs::create_directory(root / "kept");
  write_file(root / "kept/file", "text");
  fs::create_directory_symlink(root / "kept", deep / "link");
  remove_tree(root / "tree");
  EXPECT_FALSE(fs::exists(root / "tree"));
  EXPECT_EQ(read_file(root / "kept/file"), "text");
}

struct SandboxTest : testing::Test {
  Bytes output_of(const std::string& script, StartProcess order = {}) const {
    rig->start({script}, std::move(order));
    const ProcessResult result = rig->finish();
    return rig->output() + result.detail;
  }

  std::unique_ptr<ProcessRig> rig = make_guest_process_rig();
  TemporaryDirectory root;
};

TEST_F(SandboxTest, ServesOneAccountAgainAndAgainAndNoOther) {
  ASSERT_EQ(output_of("echo left > /tmp/note; echo left > /dev/shm/note"), "");
  EXPECT_EQ(output_of("cat /tmp/note /dev/shm/note"), "left\nleft\n");
  rig->persona.account = "bob";
  EXPECT_EQ(output_of("cat /tmp/note /dev/shm/note"), "");
}

TEST_F(SandboxTest, KeepsItsKeeperOutOfReach) {
  EXPECT_EQ(
      output_of("kill -STOP 1; kill -KILL 1; for p in 1 $$; do cat /proc/$p/maps > /dev/null; echo $?; done"),
      "1\n0\n");
}

TEST_F(SandboxTest, NeverRunsATaskAsRoot) {
  rig->persona.unix_login = "root";
  EXPECT_NE(std::stoul(output_of("id -ru")), 0U);
  EXPECT_EQ(output_of("id -un; awk '/^(CapPrm|NoNewPrivs)/ { print $2 + 0 }' /proc/self/status"),
            "alice\n0\n1\n");
}

TEST_F(SandboxTest, RunsInPlaceOnlyWithAPass) {
  EXPECT_TRUE(mentions(output_of("pwd", {.directory = root.path()}), "has no pass"));
  leave_pass(root.path(), "alice");
  EXPECT_EQ(output_of("pwd; echo made > file", {.directory = root.path()}), root.path() + '\n');
  EXPECT_EQ(read_file(root / "file"), "made\n");
}

TEST_F(SandboxTest, ShowsALentEnvironmentReadOnlyUnlessItsPythonLeadsOutOfSight) {
  const std::string environment = root / "venv";
  fs::create_directories(environment + "/bin");
  leave_pass(environment, "alice");
  StartProcess order{.environment = {"V=" + environment}, .paths = {environment}};
  EXPECT_EQ(output_of("ls $V; touch $V/new || echo refused", order), "bin\nrefused\n");
  write_file(root / "python", "");
  fs::create_symlink(root / "python", environment + "/bin/python");
  order.paths.push_back(environment + "/bin/python");
  EXPECT_TRUE(mentions(output_of("true", order), "lacks " + environment + "/bin/python"));
}

TEST_F(SandboxTest, LendsAWorkspaceAndTakesBackOnlyADirectory) {
  for (const char* login : {"", "nobody"}) {
    rig->persona.unix_login = login;
    const std::string workspace = root / (std::string("workspace") + login);
    fs::create_directory(workspace);
    write_file(workspace + "/file", "in ");
    EXPECT_EQ(output_of("echo out >> $PWD/file", {.workspace = workspace}), "");
    EXPECT_EQ(read_file(workspace + "/file"), "in out\n");
    EXPECT_EQ(output_of("rm -r $PWD && ln -s /etc $PWD && echo swapped", {.workspace = workspace}),
              "swapped\n");
    EXPECT_TRUE(fs::is_empty(workspace));
  }
}

}  // namespace
}  // namespace souk::test
