// What the parameters, inputs and outputs of a Generator have in common.
#pragma once

#include <string>

#include "minihalide/error.hpp"

namespace mh::detail {

class GeneratorBase;

/// A named part of a Generator. It adds itself to the Generator inside whose object it is constructed, if any.
class MH_API GeneratorMember {
public:
    GeneratorMember(const GeneratorMember&) = delete;
    GeneratorMember& operator=(const GeneratorMember&) = delete;
    virtual ~GeneratorMember();

protected:
    /// `role` is what errors call it, such as "input".
    GeneratorMember(const char* role, std::string name);

    const std::string& member_name() const { return name_; }
    /// Throws "the input 'name' " followed by `problem`.
    [[noreturn]] void reject(const std::string& problem) const;
    /// Throws once its Generator has begun to generate.
    void require_changeable() const;

private:
    friend class GeneratorBase;
    /// Takes the text that was given for "name" followed by `suffix`, which is empty or like ".type".
    virtual void set_option(const std::string& suffix, const std::string& text) = 0;

    const char* role_;
    std::string name_;
    const GeneratorBase* generator_ = nullptr;
};

}  // namespace mh::detail
