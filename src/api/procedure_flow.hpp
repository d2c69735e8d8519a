// Control flow in a Kernel's body as Statements. Each outermost statement becomes one procedure.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "api/flow.hpp"
#include "api/image_contents.hpp"
#include "graph/traverse.hpp"

namespace mh::api {

class ProcedureFlow final : public Flow {
public:
    /// The one that is inside a statement on this thread, though it may not be the innermost Flow; or null.
    static ProcedureFlow* open_procedure();

    /// What an image stores at a pixel, as of the point being traced.
    Pixel read(const ImageRead& read);
    /// Stores one channel, or all if `channel` is null. The value is already in the stored type.
    void store(const ImageRead& place, const graph::Expr& channel, const Pixel& value, SourceLocation where);

    ProcedureFlow* as_procedure() override { return this; }
    void declare(const std::shared_ptr<Variable>& variable) override;
    void assign(Variable& variable, const graph::Expr& value) override;
    void open(const BlockHead& head) override;
    void test(const graph::Expr& condition) override;
    void otherwise() override;
    void close() override;
    bool is_in_loop() const override;
    void jump(Jump kind, const Pixel& value, SourceLocation where) override;
    graph::Expr path() const override;

private:
    using Statements = std::vector<graph::Statement>;

    struct Arm {
        Statements body;
        /// The places in `body` of the Ifs that take all that follows them, because of an MH_CONTINUE.
        std::vector<size_t> guards;
        bool always_leaves = false, may_continue = false;

        Statements nested() &&;
    };
    struct Scope {
        BlockHead head;
        graph::Expr path;
        /// The Locals from outside as they were before it.
        std::vector<Variable> before;
        Arm arm, first_arm;
        /// A loop's: a declared bool that MH_CONTINUE sets.
        graph::Expr continued;
    };
    struct Target {
        std::shared_ptr<ImageCell> cell;
        ImageContents contents;
    };

    void push(const BlockHead& head);
    void begin(SourceLocation where);
    void emit(graph::Statement statement);
    graph::Expr pin(const graph::Expr& value);
    graph::Expr continued() const;
    void emit_branch(Scope& scope);
    Target* target_of(const ImageCell& cell);
    Statements resolve(const Statements& block, graph::Rewriter& rewrite,
                       std::unordered_map<int64_t, graph::Expr>& replacements);
    void end();

    /// Empty between statements. Otherwise the first is the whole procedure.
    std::vector<Scope> scopes_;
    SourceLocation where_;
    std::vector<Target> targets_;
    /// By their Locals: Lets whose values cannot change after all, and Lets of one channel of an image. Only at the end
    /// is it known whether an image is stored to.
    std::unordered_set<int64_t> constant_lets_;
    std::unordered_map<int64_t, std::pair<ImageRead, int>> reads_;
    /// The images that are read inside traced(), where no Let can go.
    std::vector<std::shared_ptr<ImageCell>> read_unpinned_;
};

}  // namespace mh::api
