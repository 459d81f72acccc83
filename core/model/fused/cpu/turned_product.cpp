#include "core/model/fused/cpu/products.h"

namespace flowcurve {
namespace {

template <class R, int Rows, int Vectors>
void add_outer_products(std::int64_t count, Strided<const float> a, Strided<const float> b, Strided<float> sums) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array would lose the attributes of Lanes.
  typename R::Lanes held[Rows][Vectors] = {};
  for (std::int64_t k = 0; k < count; ++k) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows * Vectors; ++i)
      held[i / Vectors][i % Vectors] += a[k][i / Vectors] * R::lanes(b[k] + R::kWidth * (i % Vectors));
  }
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Vectors; ++i)
    R::lanes(sums[i / Vectors] + R::kWidth * (i % Vectors)) += held[i / Vectors][i % Vectors];
}

/// As many columns as can be taken `Vectors` at a time, and then the rest in fewer.
template <class R, int Rows, int Vectors>
void add_columns(ProductShape shape, Strided<const float> a, Strided<const float> b, Strided<float> sums) {
  std::int64_t column = 0;
  for (; shape.columns - column > (Vectors - 1) * R::kWidth; column += Vectors * R::kWidth) {
    for (std::int64_t row = 0; row < shape.rows; row += Rows)
      add_outer_products<R, Rows, Vectors>(shape.depth, a.from(0, row), b.from(0, column), sums.from(row, column));
  }
  if constexpr (Vectors > 1)
    add_columns<R, Rows, Vectors - 1>({shape.rows, shape.depth, shape.columns - column}, a, b.from(0, column),
                                      sums.from(0, column));
}

}  // namespace

void add_turned_product(ProductShape shape, Strided<const float> a, Strided<const float> b, Strided<float> sums) {
  // The sums stay in registers, of which AVX-512 has 32 and the others 16.
  on_widest([=]<class R>(R /*registers*/) {
    if constexpr (R::kWidth == kLanes)
      add_columns<R, 8, 2>(shape, a, b, sums);
    else
      add_columns<R, 4, 3>(shape, a, b, sums);
  });
}

}  // namespace flowcurve
