#include "matrix.h"

typedef float Four __attribute__((vector_size(16), aligned(4)));

// out[j, i] = m[i, j], in squares of four by four. Both sizes must be multiples of four.
void transpose(Matrix out, Matrix m) {
    for (int i = 0; i < m.rows; i += 4)
        for (int j = 0; j < m.columns; j += 4) {
            Four r[4];  // the square's rows
            UNROLLED for (int k = 0; k < 4; k++) r[k] = *(Four *)lanes(m, i + k, j);
            UNROLLED for (int k = 0; k < 4; k++)
                *(Four *)lanes(out, j + k, i) = (Four){r[0][k], r[1][k], r[2][k], r[3][k]};
        }
}
