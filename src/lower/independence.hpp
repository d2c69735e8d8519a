// What the iterations of a procedure's loop have to do with each other.
#pragma once

#include <optional>

#include "ir/stmt.hpp"

namespace mh::lower {

struct Independence {
    // None of these holds for a loop that breaks, or that assigns a variable from outside.
    /// In each image that it writes, every iteration keeps to a slice of its own.
    bool is_proved = false;
    /// That holds at least for each image that it also reads.
    bool is_plausible = false;
    /// The slices are columns.
    bool by_columns = false;
};

/// The loop's calls are not flattened yet.
Independence independence_of(const ir::Stmt& loop);

/// A body with no loops as writes that are all made at its end, if that is the same. A store that is not to be made
/// writes the old value back, which needs `owns_pixels`: that no other thread may store there.
std::optional<std::vector<ir::Write>> as_single_store(const ir::Block& body, bool owns_pixels);

/// A body whose iterations are independent but for integers that they add to, in the form of a vector loop's. Its calls
/// are not flattened, and it has no tokens.
std::optional<ir::Block> as_running_sums(const ir::Stmt& loop, bool owns_pixels);

/// Where each iteration reads what the one before stored, keeps that in a variable. Gives the statements that declare
/// those for a loop that starts at `first`.
ir::Block carry_last_stores(ir::Block& body, ir::Expr counter, ir::Expr first);

}  // namespace mh::lower
