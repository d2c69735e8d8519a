// The whole language.
#pragma once

#include "minihalide/control.hpp"
#include "minihalide/image.hpp"
#include "minihalide/image_operators.hpp"
#include "minihalide/kernel.hpp"
#include "minihalide/language.hpp"
