// Vectors, views of matrices, and the operations on them that all the networks are made of.
//
// A matrix has a row for each sample (or node) and a column for each channel. The channels lie in
// the lanes of the processor's vectors, so the columns of every result are padded with zeros to a
// multiple of PADDING. GCC's vector extensions, which Clang has too, serve every processor.
#pragma once

#include <stddef.h>

#ifndef LANES
#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif
#endif

enum { PADDING = 16 };  // as in native_form.py; the same on every processor

typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int Bits __attribute__((vector_size(4 * LANES), aligned(4)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

// A view of memory that it does not own. Entry (i, j) is at[i * row_step + j * column_step].
// Only the left factor of a product may have a column_step other than 1.
typedef struct {
    float *at;
    int rows, columns;
    ptrdiff_t row_step, column_step;
} Matrix;

#define ZERO ((Matrix){0})  // as the start of a product

INLINE int padded(int count) { return (count + PADDING - 1) / PADDING * PADDING; }

INLINE int smaller(int a, int b) { return a < b ? a : b; }

INLINE float *entry(Matrix m, int row, int column) {
    return m.at + row * m.row_step + column * m.column_step;
}

// The LANES entries of a row that start at `column`.
INLINE Vector *lanes(Matrix m, int row, int column) {
    return (Vector *)(m.at + row * m.row_step + column);
}

// The head of a loop over all the vectors of a matrix.
#define EACH_VECTOR(m, row, column)          \
    for (int row = 0; row < (m).rows; row++) \
        for (int column = 0; column < (m).columns; column += LANES)

INLINE Matrix transposed(Matrix m) {
    return (Matrix){m.at, m.columns, m.rows, m.column_step, m.row_step};
}

INLINE Matrix some_rows(Matrix m, int first, int count) {
    return (Matrix){entry(m, first, 0), count, m.columns, m.row_step, m.column_step};
}

INLINE Matrix some_columns(Matrix m, int first, int count) {
    return (Matrix){entry(m, 0, first), m.rows, count, m.row_step, m.column_step};
}

// A matrix of one row, as if it stood in every row.
INLINE Matrix repeated(Matrix m) {
    m.row_step = 0;
    return m;
}

INLINE float sum_of_lanes(Vector v) {
    float sum = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) sum += v[lane];
    return sum;
}

// Takes from `yes` where a comparison, such as v > 0, holds.
INLINE Vector where(Bits holds, Vector yes, Vector no) {
    return (Vector)(((Bits)yes & holds) | ((Bits)no & ~holds));
}

// ---- product.c

void product_of(const Matrix *out, const Matrix *left, const Matrix *right, const Matrix *start);

// out = start + left right. `start` may be ZERO, a repeated bias, or `out` itself.
INLINE void product(Matrix out, Matrix left, Matrix right, Matrix start) {
    product_of(&out, &left, &right, &start);
}

INLINE void add_product(Matrix out, Matrix left, Matrix right) {
    product_of(&out, &left, &right, &out);
}

// ---- Entry by entry

INLINE void clear(Matrix m) { EACH_VECTOR(m, i, j) *lanes(m, i, j) = (Vector){0}; }

// out = a + b
INLINE void add(Matrix out, Matrix a, Matrix b) {
    EACH_VECTOR(out, i, j) *lanes(out, i, j) = *lanes(a, i, j) + *lanes(b, i, j);
}

// m *= factor
INLINE void multiply(Matrix m, Matrix factor) {
    EACH_VECTOR(m, i, j) *lanes(m, i, j) *= *lanes(factor, i, j);
}

// sums[0, j] += the sum over i of m[i, j]
INLINE void add_column_sums(Matrix sums, Matrix m) {
    for (int j = 0; j < m.columns; j += PADDING) {
        Vector sum[PADDING / LANES] = {0};
        for (int i = 0; i < m.rows; i++)
            UNROLLED for (int v = 0; v < PADDING / LANES; v++) sum[v] += lanes(m, i, j)[v];
        UNROLLED for (int v = 0; v < PADDING / LANES; v++) lanes(sums, 0, j)[v] += sum[v];
    }
}

// ---- transpose.c

void transpose(Matrix out, Matrix m);

// ---- activations.c

void gelu(Matrix x, Matrix slope);
void leaky_relu(Matrix x, float slope);
void leaky_relu_backward(Matrix gradient, Matrix y, float slope);
void hyperbolic_tangent(Matrix x);
void hyperbolic_tangent_backward(Matrix gradient, Matrix y);
