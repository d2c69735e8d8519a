// The whole language.
#pragma once

#include "minihalide/boundary_conditions.hpp"
#include "minihalide/buffer.hpp"
#include "minihalide/error.hpp"
#include "minihalide/expr.hpp"
#include "minihalide/fixed_point.hpp"
#include "minihalide/func.hpp"
#include "minihalide/image_param.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/param.hpp"
#include "minihalide/pipeline.hpp"
#include "minihalide/rdom.hpp"
#include "minihalide/stage.hpp"
#include "minihalide/target.hpp"
#include "minihalide/type.hpp"
#include "minihalide/var.hpp"
