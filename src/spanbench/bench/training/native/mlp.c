// The loss and gradient of u = leaky_relu(f W1 + b1) W2 + b2.
//
// The hidden layer is wide, so it is taken a strip of units at a time, which stays in the cache.
// Each matrix that has a column for each hidden unit is stored as its strips, one below another.
#include "network.h"

enum { STRIP = 32 };  // as in mlp.py
static const float SLOPE = 0.01f;

typedef struct {
    int strips;
    Parameter first, first_bias;
    Parameter second, second_bias;  // W2 is stored as its transpose
    Matrix hidden, output;
    Matrix second_of_strip, d_hidden;  // for one strip
} Mlp;

static void prepare(void *network, Memory *memory, const int *sizes, int batch) {
    Mlp *mlp = network;
    const int inputs = sizes[0], strips = sizes[1], outputs = padded(sizes[2]);
    mlp->strips = strips;
    mlp->first = next_parameter(memory, strips * inputs, STRIP);
    mlp->first_bias = next_parameter(memory, strips, STRIP);
    mlp->second = next_parameter(memory, strips * outputs, STRIP);
    mlp->second_bias = next_parameter(memory, 1, outputs);
    mlp->hidden = scratch(memory, strips * batch, STRIP);
    mlp->output = scratch(memory, batch, outputs);
    mlp->second_of_strip = scratch(memory, STRIP, outputs);
    mlp->d_hidden = scratch(memory, batch, STRIP);
}

INLINE Matrix strip(const Mlp *mlp, Matrix whole, int s) {
    int rows = whole.rows / mlp->strips;
    return some_rows(whole, s * rows, rows);
}

static float differentiate(void *network, Matrix f, Matrix u) {
    const Mlp *mlp = network;
    for (int s = 0; s < mlp->strips; s++) {
        Matrix hidden = strip(mlp, mlp->hidden, s), bias = strip(mlp, mlp->first_bias.value, s);
        product(hidden, f, strip(mlp, mlp->first.value, s), repeated(bias));
        leaky_relu(hidden, SLOPE);
        transpose(mlp->second_of_strip, strip(mlp, mlp->second.value, s));
        Matrix start = s ? mlp->output : repeated(mlp->second_bias.value);
        product(mlp->output, hidden, mlp->second_of_strip, start);
    }

    const float loss = mean_square_error(mlp->output, u);
    const Matrix d_output = some_columns(mlp->output, 0, u.columns), d_hidden = mlp->d_hidden;
    add_column_sums(mlp->second_bias.gradient, mlp->output);
    for (int s = 0; s < mlp->strips; s++) {
        Matrix hidden = strip(mlp, mlp->hidden, s);
        Matrix d_second = some_rows(strip(mlp, mlp->second.gradient, s), 0, u.columns);
        add_product(d_second, transposed(d_output), hidden);
        product(d_hidden, d_output, strip(mlp, mlp->second.value, s), ZERO);
        leaky_relu_backward(d_hidden, hidden, SLOPE);
        add_product(strip(mlp, mlp->first.gradient, s), transposed(f), d_hidden);
        add_column_sums(strip(mlp, mlp->first_bias.gradient, s), d_hidden);
    }
    return loss;
}

const Model mlp = {prepare, differentiate, sizeof(Mlp)};
