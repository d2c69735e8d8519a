// Halide's directives for GPUs and Hexagon. On a CPU, blocks are parallel loops and threads are serial ones.
#pragma once

#include "minihalide/stage_base.hpp"

namespace mh::detail {

template <typename Self>
class DeviceDirectives : public StageBase {
    using Loop = const VarOrRVar&;
    static constexpr DeviceAPI kGpu = DeviceAPI::Default_GPU;
    static constexpr TailStrategy kAuto = TailStrategy::Auto;

public:
    /// Marks loops as those over blocks.
    Self& gpu_blocks(Loop x, DeviceAPI device = kGpu) { return grid({x}, {}, device); }
    Self& gpu_blocks(Loop x, Loop y, DeviceAPI device = kGpu) { return grid({x, y}, {}, device); }
    Self& gpu_blocks(Loop x, Loop y, Loop z, DeviceAPI device = kGpu) { return grid({x, y, z}, {}, device); }
    /// Marks loops as those over the threads of a block.
    Self& gpu_threads(Loop x, DeviceAPI device = kGpu) { return grid({}, {x}, device); }
    Self& gpu_threads(Loop x, Loop y, DeviceAPI device = kGpu) { return grid({}, {x, y}, device); }
    Self& gpu_threads(Loop x, Loop y, Loop z, DeviceAPI device = kGpu) { return grid({}, {x, y, z}, device); }
    /// Marks loops over blocks, and then as many over threads.
    Self& gpu(Loop bx, Loop tx, DeviceAPI device = kGpu) { return grid({bx}, {tx}, device); }
    Self& gpu(Loop bx, Loop by, Loop tx, Loop ty, DeviceAPI device = kGpu) { return grid({bx, by}, {tx, ty}, device); }
    Self& gpu(Loop bx, Loop by, Loop bz, Loop tx, Loop ty, Loop tz, DeviceAPI device = kGpu) {
        return grid({bx, by, bz}, {tx, ty, tz}, device);
    }
    /// Marks a loop as that over the lanes of a warp.
    Self& gpu_lanes(Loop x, DeviceAPI device = kGpu) { return assign(x, Role::Lane, device); }
    /// Marks the whole definition as the work of one thread.
    Self& gpu_single_thread(DeviceAPI device = kGpu) { return assign(Var::outermost(), Role::Thread, device); }
    /// Marks a loop as work for a Hexagon processor.
    Self& hexagon(Loop x = Var::outermost()) { return assign(x, Role::Offload, DeviceAPI::Hexagon); }

    /// Tiles one to three loops into blocks and threads.
    Self& gpu_tile(Loop x, Loop bx, Loop tx, const Expr& width, TailStrategy tail = kAuto, DeviceAPI device = kGpu) {
        return tiled({x}, {bx}, {tx}, {width}, tail, device);
    }
    Self& gpu_tile(Loop x, Loop y, Loop bx, Loop by, Loop tx, Loop ty, const Expr& width, const Expr& height,
                   TailStrategy tail = kAuto, DeviceAPI device = kGpu) {
        return tiled({x, y}, {bx, by}, {tx, ty}, {width, height}, tail, device);
    }
    Self& gpu_tile(Loop x, Loop y, Loop z, Loop bx, Loop by, Loop bz, Loop tx, Loop ty, Loop tz, const Expr& width,
                   const Expr& height, const Expr& depth, TailStrategy tail = kAuto, DeviceAPI device = kGpu) {
        return tiled({x, y, z}, {bx, by, bz}, {tx, ty, tz}, {width, height, depth}, tail, device);
    }
    /// The same, where the loops over blocks keep the old names.
    Self& gpu_tile(Loop x, Loop tx, const Expr& width, TailStrategy tail = kAuto, DeviceAPI device = kGpu) {
        return gpu_tile(x, x, tx, width, tail, device);
    }
    Self& gpu_tile(Loop x, Loop y, Loop tx, Loop ty, const Expr& width, const Expr& height, TailStrategy tail = kAuto,
                   DeviceAPI device = kGpu) {
        return gpu_tile(x, y, x, y, tx, ty, width, height, tail, device);
    }
    Self& gpu_tile(Loop x, Loop y, Loop z, Loop tx, Loop ty, Loop tz, const Expr& width, const Expr& height,
                   const Expr& depth, TailStrategy tail = kAuto, DeviceAPI device = kGpu) {
        return gpu_tile(x, y, z, x, y, z, tx, ty, tz, width, height, depth, tail, device);
    }

protected:
    using StageBase::StageBase;
    Self& self() { return static_cast<Self&>(*this); }

private:
    Self& assign(Loop loop, Role role, DeviceAPI device) {
        assign_loops({loop}, role, device);
        return self();
    }
    Self& grid(const Loops& blocks, const Loops& threads, DeviceAPI device) {
        assign_grid(blocks, threads, device);
        return self();
    }
    Self& tiled(const Loops& wholes, const Loops& blocks, const Loops& threads, const std::vector<Expr>& sizes,
                TailStrategy tail, DeviceAPI device) {
        tile_grid(wholes, blocks, threads, sizes, tail, device);
        return self();
    }
};

}  // namespace mh::detail
