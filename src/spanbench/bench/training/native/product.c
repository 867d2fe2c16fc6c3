// The matrix product, in which most of a step's time is spent.
//
// The result is made a block at a time. A block's sums stay in registers while each entry of the
// left factor is spread over a vector and multiplied with a row of the right factor.
#include "matrix.h"

#if LANES == 16 || defined(__aarch64__)
enum { BLOCK_ROWS = 12 };  // 24 sums, in 32 registers
#else
enum { BLOCK_ROWS = 6 };  // 12 sums, in 16 registers
#endif
enum { BLOCK_VECTORS = 2 };

// `rows` and `vectors` are constants wherever this is inlined, so the loops over them vanish.
INLINE void block(int rows, int vectors, int column, Matrix out, Matrix left, Matrix right,
                  Matrix start) {
    Vector sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] = start.at ? lanes(start, i, column)[v] : (Vector){0};

    const float *a = left.at, *b = right.at + column;
    for (int k = left.columns; k > 0; k--, a += left.column_step, b += right.row_step)
        UNROLLED for (int i = 0; i < rows; i++)
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[i][v] += a[i * left.row_step] * ((const Vector *)b)[v];

    UNROLLED for (int i = 0; i < rows; i++)
        UNROLLED for (int v = 0; v < vectors; v++) lanes(out, i, column)[v] = sums[i][v];
}

// A band is all the columns of some rows.
INLINE void band(int rows, int first, Matrix out, Matrix left, Matrix right, Matrix start) {
    if (rows > BLOCK_ROWS) return;
    out = some_rows(out, first, rows);
    left = some_rows(left, first, rows);
    if (start.at) start = some_rows(start, first, rows);
    int column = 0;
    for (; column + BLOCK_VECTORS * LANES <= out.columns; column += BLOCK_VECTORS * LANES)
        block(rows, BLOCK_VECTORS, column, out, left, right, start);
    if (LANES == PADDING && column < out.columns) block(rows, 1, column, out, left, right, start);
}

// Each height of band gets a function of its own, in which the compiler has all the registers.
typedef void Band(int, const Matrix *, const Matrix *, const Matrix *, const Matrix *);
#define BAND(rows)                                                                                 \
    static void band_##rows(int first, const Matrix *out, const Matrix *left, const Matrix *right, \
                            const Matrix *start) {                                                 \
        band(rows, first, *out, *left, *right, *start);                                            \
    }
BAND(1) BAND(2) BAND(3) BAND(4) BAND(5) BAND(6) BAND(7) BAND(8) BAND(9) BAND(10) BAND(11) BAND(12)
static Band *const BANDS[] = {NULL,   band_1, band_2, band_3,  band_4,  band_5, band_6,
                              band_7, band_8, band_9, band_10, band_11, band_12};

void product_of(const Matrix *out, const Matrix *left, const Matrix *right, const Matrix *start) {
    for (int first = 0, rows; first < out->rows; first += rows) {
        // A thin band leaves the processor waiting, so the last two share their rows evenly.
        int rest = out->rows - first;
        rows = rest >= 2 * BLOCK_ROWS ? BLOCK_ROWS : rest > BLOCK_ROWS ? (rest + 1) / 2 : rest;
        BANDS[rows](first, out, left, right, start);
    }
}
