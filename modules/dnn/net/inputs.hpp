// From a caller's arrays to the tensors that a model declares.
#pragma once

#include "minihalide/dnn.hpp"
#include "model.hpp"

namespace mh::dnn {

/// For an image that is given in place of this input. Throws if that cannot be.
ImageAxes axes_of_image(const Declaration& input, int rows, int columns, int channels);

/// Throws, naming the input, unless it is declared with this type and shape.
void require_declared(const Declaration& input, Type type, const Shape& shape);
/// Throws unless there are as many as are declared.
void require_count(const std::vector<Declaration>& declared, size_t count);
/// "'a', 'b'".
std::string names_of(const std::vector<Declaration>& declared);

/// The outermost first.
Shape shape_of(const Buffer<>& buffer);
/// It, or a copy, that is dense and starts at 0.
Buffer<> dense(const Buffer<>& buffer);
/// Each input, checked, as a Plan takes it.
std::vector<Buffer<>> tensors_of(const std::vector<Declaration>& declared, const std::vector<Input>& inputs);

}  // namespace mh::dnn
