// Some of Halide's tests include this and use nothing of it. What it offers there needs Halide's own IR.
#pragma once
