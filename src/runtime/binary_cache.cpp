// An entry is a checksum of the rest, the key, a zero and the binary. Drivers do not check binaries, but run them.
#include "runtime/binary_cache.hpp"

#if defined(_WIN32)

// The checks that only the user could have written an entry are those of POSIX, so Windows has no cache.
namespace mh::runtime {

CachedBinary::CachedBinary(const std::string& /*key*/) : folder_(-1) {}
CachedBinary::~CachedBinary() = default;
std::string CachedBinary::load() const { return {}; }
void CachedBinary::store(const std::string& /*binary*/) const {}

}  // namespace mh::runtime

#else

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::runtime {
namespace {

// The folder may be one that has other files, which are never removed.
constexpr char kPrefix[] = "mh-opencl-";
constexpr size_t kChecksumBytes = sizeof(uint64_t);

uint64_t hash_from(const std::string& bytes, size_t start) {
    uint64_t hash = bytes.size();
    for (size_t i = start; i < bytes.size(); ++i) hash = hash_combine(hash, static_cast<uint8_t>(bytes[i]));
    return hash;
}

std::string folder_path() {
    const char* chosen = std::getenv("MH_OPENCL_CACHE");
    if (chosen && *chosen) return std::strcmp(chosen, "0") == 0 || std::strcmp(chosen, "off") == 0 ? "" : chosen;
    const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
    if (cache && *cache == '/') return concat(cache, "/minihalide/opencl");
    return home && *home == '/' ? concat(home, "/.cache/minihalide/opencl") : "";
}

// What is checked is what was opened, so it cannot be swapped in between. It does not wait, as for a pipe it would.
int open_own(int folder, const char* name, int flags, struct stat& status) {
    const int file = openat(folder, name, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return -1;
    if (fstat(file, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0)
        return file;
    close(file);
    return -1;
}

int open_folder() {
    const std::string path = folder_path();
    for (size_t end = 1; end <= path.size(); ++end) {
        if (end == path.size() || path[end] == '/') mkdir(path.substr(0, end).c_str(), S_IRWXU);
    }
    struct stat status;
    return open_own(AT_FDCWD, path.c_str(), O_DIRECTORY, status);
}

// Whether the folder was too full, and its oldest entry has gone.
bool remove_oldest(int folder) {
    DIR* listing = fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC));
    if (!listing) return false;
    std::string oldest;
    int64_t total = 0, earliest = INT64_MAX;
    while (const dirent* entry = readdir(listing)) {
        struct stat status;
        if (std::strncmp(entry->d_name, kPrefix, sizeof kPrefix - 1) != 0) continue;
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) continue;
        total += status.st_size;
        if (status.st_mtime >= earliest) continue;
        earliest = status.st_mtime;
        oldest = entry->d_name;
    }
    closedir(listing);
    return total > CachedBinary::kMostBytes && unlinkat(folder, oldest.c_str(), 0) == 0;
}

}  // namespace

CachedBinary::CachedBinary(const std::string& key)
    : key_(key + '\0'), name_(concat(kPrefix, hash_from(key, 0) >> 1)), folder_(open_folder()) {}

CachedBinary::~CachedBinary() {
    if (is_usable()) close(folder_);
}

std::string CachedBinary::load() const {
    struct stat status;
    const int file = open_own(folder_, name_.c_str(), O_NOFOLLOW, status);
    if (file < 0) return {};
    std::string entry(status.st_size <= kMostBytes ? status.st_size : 0, '\0');
    const bool is_read = read(file, entry.data(), entry.size()) == status.st_size;
    futimens(file, nullptr);
    close(file);
    if (!is_read || entry.size() < kChecksumBytes || entry.compare(kChecksumBytes, key_.size(), key_) != 0) return {};
    const uint64_t checksum = hash_from(entry, kChecksumBytes);
    if (std::memcmp(entry.data(), &checksum, kChecksumBytes) != 0) return {};
    return entry.substr(kChecksumBytes + key_.size());
}

void CachedBinary::store(const std::string& binary) const {
    std::string entry = std::string(kChecksumBytes, '\0') + key_ + binary;
    const uint64_t checksum = hash_from(entry, kChecksumBytes);
    std::memcpy(entry.data(), &checksum, kChecksumBytes);
    // An entry appears whole, by renaming. The address of a local tells threads apart.
    const std::string draft = concat(name_, ".", getpid(), ".", bit_cast<int64_t>(&entry));
    const int file = openat(folder_, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return;
    const bool is_written = write(file, entry.data(), entry.size()) == static_cast<ssize_t>(entry.size());
    if (close(file) != 0 || !is_written || renameat(folder_, draft.c_str(), folder_, name_.c_str()) != 0)
        unlinkat(folder_, draft.c_str(), 0);
    while (remove_oldest(folder_)) {
    }
}

}  // namespace mh::runtime

#endif
