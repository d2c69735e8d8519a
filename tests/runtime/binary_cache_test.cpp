#include "runtime/binary_cache.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

namespace mh::runtime {
namespace {

namespace fs = std::filesystem;

std::string loaded(const std::string& key) { return CachedBinary(key).load(); }

class BinaryCache : public testing::Test {
protected:
    void SetUp() override {
        for (const char* name : {"HOME", "XDG_CACHE_HOME", "MH_OPENCL_CACHE"}) {
            const char* value = getenv(name);
            saved_[name] = value ? std::optional<std::string>(value) : std::nullopt;
            unsetenv(name);
        }
        std::string pattern = fs::temp_directory_path() / "minihalide-XXXXXX";
        home = mkdtemp(pattern.data());
        folder = home / ".cache/minihalide/opencl";
        setenv("HOME", home.c_str(), 1);
    }

    void TearDown() override {
        fs::remove_all(home);
        for (const auto& [name, value] : saved_) value ? setenv(name, value->c_str(), 1) : unsetenv(name);
    }

    /// Stores a binary, and gives its file.
    fs::path store(const std::string& key, const std::string& binary = "binary") const {
        CachedBinary(key).store(binary);
        for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
            std::string start(8 + key.size() + 1, ' ');
            std::ifstream(entry.path()).read(start.data(), static_cast<std::streamsize>(start.size()));
            if (start.substr(8) == key + '\0') return entry;
        }
        return {};
    }

    fs::path home, folder;

private:
    std::map<const char*, std::optional<std::string>> saved_;
};

TEST_F(BinaryCache, IsPrivateAndWhereTheVariablesSay) {
    EXPECT_EQ(fs::status(store("key", {"a\0b", 3})).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
    setenv("XDG_CACHE_HOME", "relative", 1);
    EXPECT_EQ(loaded("key"), std::string("a\0b", 3));
    setenv("XDG_CACHE_HOME", (home / "xdg").c_str(), 1);
    CachedBinary("key").store("other");
    setenv("MH_OPENCL_CACHE", (home / "xdg/minihalide/opencl/").c_str(), 1);
    EXPECT_EQ(loaded("key"), "other");
    for (const char* none : {"off", "0", "/dev/null/folder"}) {
        setenv("MH_OPENCL_CACHE", none, 1);
        CachedBinary("key").store("binary");
        EXPECT_EQ(loaded("key"), "") << none;
    }
}

TEST_F(BinaryCache, NoticesEveryChangedByteAndEveryLength) {
    const size_t size = fs::file_size(store("key"));
    for (size_t i = 0; i < size; ++i) {
        std::fstream file(store("key"));
        const int byte = file.seekg(static_cast<int>(i)).get();
        file.seekp(static_cast<int>(i)).put(static_cast<char>(byte ^ 1 << i % 8)).flush();
        EXPECT_EQ(loaded("key"), "") << i;
    }
    for (size_t length = 0; length < size + 10; ++length) {
        fs::resize_file(store("key"), length);
        EXPECT_EQ(loaded("key"), length == size ? "binary" : "") << length;
    }
}

TEST_F(BinaryCache, ComparesTheWholeKey) {
    for (const char* other : {"kez", "ke", "keys"}) {
        fs::rename(store(other), store("key"));
        EXPECT_EQ(loaded("key"), "") << other;
    }
}

TEST_F(BinaryCache, TrustsNothingThatOthersCanWrite) {
    for (const fs::path& path : {store("key"), folder}) {
        for (const fs::perms write : {fs::perms::group_write, fs::perms::others_write}) {
            fs::permissions(path, write, fs::perm_options::add);
            EXPECT_EQ(loaded("key"), "") << path;
            fs::permissions(path, write, fs::perm_options::remove);
            EXPECT_EQ(loaded("key"), "binary");
        }
    }
}

TEST_F(BinaryCache, TrustsNothingOfAnotherUser) {
    for (const fs::path& path : {store("key"), folder}) {
        if (chown(path.c_str(), geteuid() + 1, getegid()) != 0) GTEST_SKIP() << "only root can give a file away";
        EXPECT_EQ(loaded("key"), "") << path;
        ASSERT_EQ(chown(path.c_str(), geteuid(), getegid()), 0);
        EXPECT_EQ(loaded("key"), "binary");
    }
}

TEST_F(BinaryCache, AReadOnlyFolderGivesWhatItHoldsAndTakesNothing) {
    const auto as_an_ordinary_user = [&] {
        constexpr uid_t kNobody = 65534;
        if (geteuid() == 0 && (chown(home.c_str(), kNobody, kNobody) != 0 || setuid(kNobody) != 0)) _exit(2);
        store("old");
        fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
        CachedBinary("new").store("binary");
        const bool is_right = loaded("old") == "binary" && loaded("new").empty();
        fs::permissions(folder, fs::perms::owner_all);
        _exit(is_right ? 0 : 1);
    };
    EXPECT_EXIT(as_an_ordinary_user(), testing::ExitedWithCode(0), "");
}

TEST_F(BinaryCache, ReplacesALinkOrAPipe) {
    const fs::path entry = store("key");
    fs::rename(entry, home / "elsewhere");
    fs::create_symlink(home / "elsewhere", entry);
    EXPECT_EQ(loaded("key"), "");
    fs::remove(entry);
    ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
    EXPECT_EQ(loaded("key"), "");
    store("key");
    EXPECT_EQ(loaded("key"), "binary");
}

TEST_F(BinaryCache, GivesOnlyWholeEntriesWhileProcessesWrite) {
    const std::string binaries[] = {std::string(30000, 'a'), std::string(50000, 'b')};
    store("key", binaries[0]);
    const pid_t child = fork();
    bool is_right = true;
    for (int i = 0; i < 100; ++i) {
        CachedBinary("key").store(binaries[child == 0]);
        const std::string binary = loaded("key");
        is_right &= binary == binaries[0] || binary == binaries[1];
    }
    if (child == 0) _exit(is_right ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_TRUE(is_right && status == 0);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(BinaryCache, DropsWhatWasUsedLongestAgoAndNoOtherFile) {
    const fs::path paths[] = {folder / "notes.txt", store("used"), store("older"), store("newer")};
    std::ofstream(paths[0]) << "mine";
    auto time = fs::last_write_time(paths[0]) - std::chrono::hours(9);
    for (const fs::path& path : paths) {
        if (path != paths[1]) fs::resize_file(path, CachedBinary::kMostBytes / 2);
        fs::last_write_time(path, time += std::chrono::hours(1));
    }
    EXPECT_EQ(loaded("used"), "binary");
    store("last");
    for (const fs::path& path : paths) EXPECT_EQ(fs::exists(path), path != paths[2]) << path;
}

}  // namespace
}  // namespace mh::runtime
