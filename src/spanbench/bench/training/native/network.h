// What a network offers to the training loop in train.c, and where it gets its memory from.
#pragma once

#include "matrix.h"

// Hands out the parts of one network. See train.c.
typedef struct Memory Memory;

typedef struct {
    Matrix value, gradient;
} Parameter;

typedef struct {
    // Takes all the memory that the network needs, and computes nothing, since any of it may be
    // missing. `sizes`, and the order of the parameters and constants, are those of the model's
    // `native_form` in Python.
    void (*prepare)(void *network, Memory *memory, const int *sizes, int batch);
    // Returns the loss on a batch, and adds its gradient to the parameters'.
    float (*differentiate)(void *network, Matrix f, Matrix u);
    size_t bytes;  // of the struct that `network` points to
} Model;

Parameter next_parameter(Memory *memory, int rows, int columns);
Matrix next_constant(Memory *memory, int rows, int columns);
Matrix scratch(Memory *memory, int rows, int columns);  // starts as zeros

// ---- A dense layer: y = x weight + bias.

typedef struct {
    Parameter weight, bias;
    Matrix transpose;  // of the weight, for the backward pass
} Layer;

INLINE Layer next_layer(Memory *memory, int inputs, int outputs) {
    Layer layer;
    layer.weight = next_parameter(memory, inputs, outputs);
    layer.bias = next_parameter(memory, 1, outputs);
    layer.transpose = scratch(memory, outputs, inputs);
    return layer;
}

// Once a step, before `backward`.
INLINE void refresh(const Layer *layer) { transpose(layer->transpose, layer->weight.value); }

INLINE void forward(const Layer *layer, Matrix x, Matrix y) {
    product(y, x, layer->weight.value, repeated(layer->bias.value));
}

// Here and elsewhere, dy is the gradient of the loss with respect to y.
INLINE void add_gradients(const Layer *layer, Matrix x, Matrix dy) {
    add_product(layer->weight.gradient, transposed(x), dy);
    add_column_sums(layer->bias.gradient, dy);
}

INLINE void backward(const Layer *layer, Matrix x, Matrix dy, Matrix dx) {
    add_gradients(layer, x, dy);
    product(dx, dy, layer->transpose, ZERO);
}

// ---- The loss

// Returns the mean square of `y - target`, over the columns that the target has, and replaces
// those columns of y with their gradient.
INLINE float mean_square_error(Matrix y, Matrix target) {
    const float share = 1.0 / target.rows / target.columns;
    double squares = 0;
    for (int i = 0; i < target.rows; i++)
        for (int j = 0; j < target.columns; j++) {
            float error = *entry(y, i, j) - *entry(target, i, j);
            squares += error * error;
            *entry(y, i, j) = 2 * share * error;
        }
    return share * squares;
}
