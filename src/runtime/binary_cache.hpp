// Device binaries, kept between processes in the user's own cache folder.
#pragma once

#include <string>

namespace mh::runtime {

/// The place of one binary. Nothing here throws: whatever is wrong with the folder or the entry only costs a build.
class CachedBinary {
public:
    static constexpr int64_t kMostBytes = int64_t{256} << 20;

    /// The key is text that holds all that the binary depends on.
    explicit CachedBinary(const std::string& key);
    ~CachedBinary();
    CachedBinary(const CachedBinary&) = delete;
    CachedBinary& operator=(const CachedBinary&) = delete;

    /// False if the cache is off, or its folder is missing or is not the user's alone.
    bool is_usable() const { return folder_ >= 0; }
    /// Empty unless there is a whole entry of exactly this key, which only the user could have written.
    std::string load() const;
    /// Also removes the entries used longest ago, until the folder is within kMostBytes.
    void store(const std::string& binary) const;

private:
    std::string key_, name_;
    int folder_;
};

}  // namespace mh::runtime
