#pragma once

#include "core/model/fused/cpu/runtime.h"

// softmax(scale · q·kᵀ)·v for one head, a block of queries at a time, so that the scores stay in the cache.
namespace flowcurve {

struct Head {
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth;
  float scale;
  Strided<const float> q;
  Strided<const float> k;
  Strided<const float> v;
};

struct HeadGradients {
  Strided<const float> output;  ///< Given.
  Strided<float> q;
  Strided<float> k;
  Strided<float> v;
};

void attend_cpu(const Head& head, Strided<float> output);
void attend_backward_cpu(const Head& head, const HeadGradients& gradients);

}  // namespace flowcurve
