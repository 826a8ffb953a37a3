#include <gmock/gmock.h>

#include <thread>

#include "models/error.hpp"
#include "models/printable.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/text_file.hpp"

namespace tutti {
namespace {

std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path("")), {});
}

TEST(TextFile, ShowsWhatAnEditorShows) {
  const ScratchFolder folder;
  EXPECT_EQ(read_text_file(folder.write("t", "\ufeffa\r\nb\rc\u00a0d\n\ufeffe"), 100), "a\nb\nc d\ne");
  EXPECT_THROW(read_text_file(folder.write("t", "\ufeff"), 100), InputError);
  EXPECT_THROW(read_text_file(folder.write("t", std::string("\xff\xfet\0", 4)), 100), InputError);
  EXPECT_THROW(read_text_file("/dev/zero", 100), InputError);
}

TEST(TextFile, IsReplacedThroughALinkAndKeepsItsMode) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(folder.write("file", "old"), mode);
  fs::create_symlink("file", folder.path("link"));
  std::ifstream reader(folder.path("file"));

  replace_file(folder.path("link"), "new");
  EXPECT_EQ(read_file(folder.path("file"), 100), "new");
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), "old");
  EXPECT_EQ(fs::status(folder.path("file")).permissions(), mode);
  EXPECT_TRUE(fs::is_symlink(folder.path("link")));
}

TEST(TextFile, IsMadeThroughALinkThatLeadsNowhereYet) {
  const ScratchFolder folder;
  std::filesystem::create_symlink("file", folder.path("link"));
  replace_file(folder.path("link"), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder.path("link")));
  EXPECT_EQ(read_file(folder.path("file"), 100), "new");
}

TEST(TextFile, AFailureLeavesNoDraft) {
  const ScratchFolder folder;
  folder.write("folder/file", "old");
  EXPECT_THROW(replace_file(folder.path("folder"), "new"), InputError);
  EXPECT_EQ(files_in(folder), 1);
}

TEST(TextFile, WritersWithOnePidKeepApart) {
  const ScratchFolder folder;
  const auto write_files = [&](char letter) {
    for (int number = 0; number < 100; ++number) {
      const std::string name = letter + std::to_string(number);
      ASSERT_NO_THROW(replace_file(folder.path(name), name));
      ASSERT_EQ(read_file(folder.path(name), 100), name);
    }
  };
  std::thread other(write_files, 'a');
  write_files('b');
  other.join();
  EXPECT_EQ(files_in(folder), 200);
}

TEST(Printing, NamesCannotSteerATerminalOrAShell) {
  EXPECT_EQ(printable("a\x1b[2J\n\u009bb \u00b5s \u20ac\xc2"), "a [2J   b \u00b5s \u20ac\xc2");
  EXPECT_EQ(shell_word("runs/my-cluster.yaml"), "runs/my-cluster.yaml");
  EXPECT_EQ(shell_word("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_word(""), "''");
}

}  // namespace
}  // namespace tutti
