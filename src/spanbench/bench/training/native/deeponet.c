// The loss and gradient of deepxde's DeepONet, and of the physics-informed one.
//
//     u(x) = branch(f) . trunk(x) + b
//
// Both nets have two layers. The trunk's are both activated, and the branch's only the first.
#include <stdbool.h>

#include "network.h"

typedef struct {
    Layer first;
    Parameter second;  // [W c]: a row for each output, with its bias c after its weights
    Matrix second_transpose;
    Matrix hidden;  // with a column of ones after the units, which meets c
    Matrix contracted, contracted_transpose;  // basis [W c]
    Matrix d_contracted, d_hidden;
} Branch;

typedef struct {
    Branch branch;
    Layer trunk_first, trunk_second;
    Parameter offset;  // b
    Matrix points;
    Matrix trunk_hidden, d_trunk_hidden;
    Matrix basis, d_basis;  // a row for each function of x that the branch is multiplied with
    Matrix output;          // a column for each row of the basis

    // Only the physics-informed one has these.
    Matrix diffusivity;
    Matrix trunk_output, d_trunk_output;
    Matrix zeros;  // the targets at the ends
} DeepONet;

// A trunk's hidden layer has `trunk_rows` rows, and the basis has `functions`.
static void prepare_common(DeepONet *net, Memory *memory, const int *sizes, int batch,
                           int trunk_rows, int functions) {
    const int inputs = sizes[0], width = padded(sizes[1]), points = sizes[2], axes = sizes[3];
    const int with_bias = width + PADDING;
    Branch *branch = &net->branch;
    branch->first = next_layer(memory, inputs, width);
    branch->second = next_parameter(memory, width, with_bias);
    branch->second_transpose = scratch(memory, with_bias, width);
    branch->hidden = scratch(memory, batch, with_bias);
    branch->contracted = scratch(memory, padded(functions), with_bias);
    branch->contracted_transpose = scratch(memory, with_bias, padded(functions));
    branch->d_contracted = scratch(memory, functions, with_bias);
    branch->d_hidden = scratch(memory, batch, width);

    net->trunk_first = next_layer(memory, axes, width);
    net->trunk_second = next_layer(memory, width, width);
    net->offset = next_parameter(memory, 1, PADDING);
    net->points = next_constant(memory, points, axes);
    net->trunk_hidden = scratch(memory, trunk_rows, width);
    net->d_trunk_hidden = scratch(memory, trunk_rows, width);
    net->basis = scratch(memory, functions, width);
    net->d_basis = scratch(memory, functions, width);
    net->output = scratch(memory, batch, padded(functions));
}

// ---- The branch
//
// Its last layer is linear, so it is applied to the few rows of the basis and not to the batch:
// basis (W h + c) = (basis [W c]) [h 1]. That saves most of the arithmetic.

static void branch_forward(const DeepONet *net, Matrix f, bool is_tanh) {
    const Branch *branch = &net->branch;
    const Matrix units = some_columns(branch->hidden, 0, net->basis.columns);
    forward(&branch->first, f, units);
    is_tanh ? hyperbolic_tangent(units) : leaky_relu(units, 0);
    for (int i = 0; i < f.rows; i++) *entry(branch->hidden, i, units.columns) = 1;

    const Matrix contracted = some_rows(branch->contracted, 0, net->basis.rows);
    product(contracted, net->basis, branch->second.value, ZERO);
    transpose(branch->contracted_transpose, branch->contracted);
    product(net->output, some_columns(branch->hidden, 0, units.columns + 1),
            branch->contracted_transpose, ZERO);
}

// From the gradient in net->output to the branch's parameters and net->d_basis.
static void branch_backward(const DeepONet *net, Matrix f, bool is_tanh) {
    const Branch *branch = &net->branch;
    const Matrix units = some_columns(branch->hidden, 0, net->basis.columns);
    const Matrix d_output = some_columns(net->output, 0, net->basis.rows);
    const Matrix d_units = branch->d_hidden;
    product(branch->d_contracted, transposed(d_output), branch->hidden, ZERO);
    product(d_units, d_output, branch->contracted, ZERO);
    is_tanh ? hyperbolic_tangent_backward(d_units, units) : leaky_relu_backward(d_units, units, 0);
    add_gradients(&branch->first, f, d_units);

    add_product(branch->second.gradient, transposed(net->basis), branch->d_contracted);
    transpose(branch->second_transpose, branch->second.value);
    product(net->d_basis, some_columns(branch->d_contracted, 0, units.columns + 1),
            branch->second_transpose, ZERO);
}

// The mean square of `values + b - targets`. The values are replaced with their gradient.
static float loss_with_offset(const DeepONet *net, Matrix values, Matrix targets) {
    const float offset = *net->offset.value.at;
    for (int i = 0; i < targets.rows; i++)
        for (int j = 0; j < targets.columns; j++) *entry(values, i, j) += offset;
    const float loss = mean_square_error(values, targets);
    double sum = 0;
    for (int i = 0; i < targets.rows; i++)
        for (int j = 0; j < targets.columns; j++) sum += *entry(values, i, j);
    *net->offset.gradient.at += sum;
    return loss;
}

// ---- Trained on solutions, with ReLU. The basis is the trunk at the points.

static void prepare(void *network, Memory *memory, const int *sizes, int batch) {
    const int points = sizes[2];
    prepare_common(network, memory, sizes, batch, points, points);
}

static float differentiate(void *network, Matrix f, Matrix u) {
    const DeepONet *net = network;
    forward(&net->trunk_first, net->points, net->trunk_hidden);
    leaky_relu(net->trunk_hidden, 0);
    forward(&net->trunk_second, net->trunk_hidden, net->basis);
    leaky_relu(net->basis, 0);
    branch_forward(net, f, false);

    const float loss = loss_with_offset(net, net->output, u);

    branch_backward(net, f, false);
    leaky_relu_backward(net->d_basis, net->basis, 0);
    refresh(&net->trunk_second);
    backward(&net->trunk_second, net->trunk_hidden, net->d_basis, net->d_trunk_hidden);
    leaky_relu_backward(net->d_trunk_hidden, net->trunk_hidden, 0);
    add_gradients(&net->trunk_first, net->points, net->d_trunk_hidden);
    return loss;
}

const Model deeponet = {prepare, differentiate, sizeof(DeepONet)};

// ---- Trained on -k u'' = f and u = 0 at both ends, with tanh
//
// Only the trunk depends on x. Its layers carry a jet: the values at all points, and below them
// their first and second derivatives in x. The basis is -k trunk'' at all points, which should
// give f, and then the trunk at the two ends, which should give 0.

enum { JET = 3, ENDS = 2 };

typedef struct {
    Matrix value, x, xx;
} Jet;

INLINE Jet as_jet(Matrix m) {
    int n = m.rows / JET;
    return (Jet){some_rows(m, 0, n), some_rows(m, n, n), some_rows(m, 2 * n, n)};
}

static void prepare_informed(void *network, Memory *memory, const int *sizes, int batch) {
    DeepONet *net = network;
    const int width = padded(sizes[1]), points = sizes[2];
    prepare_common(net, memory, sizes, batch, JET * points, points + ENDS);
    net->diffusivity = next_constant(memory, 1, 1);
    net->trunk_output = scratch(memory, JET * points, width);
    net->d_trunk_output = scratch(memory, JET * points, width);
    net->zeros = scratch(memory, batch, ENDS);
}

// h = tanh(w x + b)    h' = w (1 - h^2)     h'' = -2 w h h'
// t = tanh(z), where z = h W + c            t'' = (1 - t^2) (z'' - 2 t z'^2)
static void jet_forward(const DeepONet *net) {
    const Jet h = as_jet(net->trunk_hidden), z = as_jet(net->trunk_output);
    const Matrix t = z.value;
    const float k = *net->diffusivity.at;
    forward(&net->trunk_first, net->points, h.value);
    hyperbolic_tangent(h.value);
    EACH_VECTOR(h.value, n, j) {
        Vector w = *lanes(net->trunk_first.weight.value, 0, j), value = *lanes(h.value, n, j);
        *lanes(h.x, n, j) = w * (1 - value * value);
        *lanes(h.xx, n, j) = -2 * w * value * *lanes(h.x, n, j);
    }

    product(net->trunk_output, net->trunk_hidden, net->trunk_second.weight.value, ZERO);
    add(z.value, z.value, repeated(net->trunk_second.bias.value));
    hyperbolic_tangent(t);
    EACH_VECTOR(t, n, j) {
        Vector value = *lanes(t, n, j), z_x = *lanes(z.x, n, j), z_xx = *lanes(z.xx, n, j);
        *lanes(net->basis, n, j) = -k * (1 - value * value) * (z_xx - 2 * value * z_x * z_x);
        if (n == 0) *lanes(net->basis, t.rows, j) = value;
        if (n == t.rows - 1) *lanes(net->basis, t.rows + 1, j) = value;
    }
}

// The chain rule on the formulas above, from net->d_basis to the trunk's parameters.
static void jet_backward(const DeepONet *net) {
    const Jet h = as_jet(net->trunk_hidden), dh = as_jet(net->d_trunk_hidden);
    const Jet z = as_jet(net->trunk_output), dz = as_jet(net->d_trunk_output);
    const Matrix t = z.value;
    const float k = *net->diffusivity.at;
    EACH_VECTOR(t, n, j) {
        Vector value = *lanes(t, n, j), z_x = *lanes(z.x, n, j), z_xx = *lanes(z.xx, n, j);
        Vector slope = 1 - value * value, dt_xx = -k * *lanes(net->d_basis, n, j);
        Vector dt = -2 * dt_xx * (value * z_xx + (1 - 3 * value * value) * z_x * z_x);
        if (n == 0) dt += *lanes(net->d_basis, t.rows, j);
        if (n == t.rows - 1) dt += *lanes(net->d_basis, t.rows + 1, j);
        *lanes(dz.value, n, j) = dt * slope;
        *lanes(dz.x, n, j) = -4 * dt_xx * slope * value * z_x;
        *lanes(dz.xx, n, j) = dt_xx * slope;
    }

    const Layer *first = &net->trunk_first, *second = &net->trunk_second;
    refresh(second);
    add_column_sums(second->bias.gradient, dz.value);
    add_product(second->weight.gradient, transposed(net->trunk_hidden), net->d_trunk_output);
    product(net->d_trunk_hidden, net->d_trunk_output, second->transpose, ZERO);
    EACH_VECTOR(h.value, n, j) {
        Vector w = *lanes(first->weight.value, 0, j), value = *lanes(h.value, n, j);
        Vector slope = 1 - value * value, dh_x = *lanes(dh.x, n, j), dh_xx = *lanes(dh.xx, n, j);
        Vector through_derivatives = -2 * w * (value * dh_x + w * (1 - 3 * value * value) * dh_xx);
        *lanes(dh.value, n, j) = slope * (*lanes(dh.value, n, j) + through_derivatives);
        *lanes(first->weight.gradient, 0, j) += slope * (dh_x - 4 * w * value * dh_xx);
    }
    add_gradients(first, net->points, dh.value);
}

static float differentiate_informed(void *network, Matrix f, Matrix u) {
    const DeepONet *net = network;
    (void)u;  // it never sees a solution
    jet_forward(net);
    branch_forward(net, f, true);

    const Matrix ends = some_columns(net->output, f.columns, ENDS);
    const float loss = mean_square_error(net->output, f) + loss_with_offset(net, ends, net->zeros);

    branch_backward(net, f, true);
    jet_backward(net);
    return loss;
}

const Model pi_deeponet = {prepare_informed, differentiate_informed, sizeof(DeepONet)};
