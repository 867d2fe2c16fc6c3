// The loss and gradient of u = (f W1 + b1) W2 + b2, on compressed data.
//
// The last column of f is what compression made of the constant 1, so it multiplies both biases.
#include "network.h"

typedef struct {
    Parameter first;  // b1 is its last row
    Layer second;
    Matrix hidden, output, d_hidden;
} DeepLinear;

static void prepare(void *network, Memory *memory, const int *sizes, int batch) {
    DeepLinear *net = network;
    const int inputs = sizes[0], width = padded(sizes[1]), outputs = padded(sizes[2]);
    net->first = next_parameter(memory, inputs + 1, width);
    net->second = next_layer(memory, width, outputs);
    net->hidden = scratch(memory, batch, width);
    net->output = scratch(memory, batch, outputs);
    net->d_hidden = scratch(memory, batch, width);
}

static float differentiate(void *network, Matrix f, Matrix u) {
    const DeepLinear *net = network;
    const Layer *second = &net->second;
    const Matrix one = some_columns(f, f.columns - 1, 1);
    product(net->hidden, f, net->first.value, ZERO);
    product(net->output, one, second->bias.value, ZERO);
    add_product(net->output, net->hidden, second->weight.value);

    const float loss = mean_square_error(net->output, u);
    const Matrix d_output = net->output;
    refresh(second);
    add_product(second->bias.gradient, transposed(one), d_output);
    add_product(second->weight.gradient, transposed(net->hidden), d_output);
    product(net->d_hidden, d_output, second->transpose, ZERO);
    add_product(net->first.gradient, transposed(f), net->d_hidden);
    return loss;
}

const Model deep_linear = {prepare, differentiate, sizeof(DeepLinear)};
