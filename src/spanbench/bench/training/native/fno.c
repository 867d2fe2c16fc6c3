// The loss and gradient of neuraloperator's FNO in 1D, with one channel in and one out.
//
//     v = lifting(f, x)
//     v = gelu(mlp(gelu(convolution(v))) + gate v)    four times, the last without the two gelus
//     u = projection(v)
//
// The lifting, the projection and each block's mlp are two dense layers with a gelu between them.
// A tile of samples goes through the whole network and back before the next one starts, so that
// what the backward pass needs is still in the cache. Only the mixing of modes takes the whole
// tile at once. All else takes one sample at a time, which fits in the fastest cache.
#include <stdbool.h>

#include "spectral.h"

enum { TILE = 24 };  // samples; from 12 to 24 it matters little, and more is slower
enum { BLOCKS = 4, LIFTING_INPUTS = 2 };

// The values that a gelu gave for a tile, and its slopes there.
typedef struct {
    Matrix values, slopes;
} Activation;

typedef struct {
    Convolution convolution;
    Layer first, second;
    Parameter gate;
    Matrix input, spectra;  // the input is the output of the block before
    Activation convolved, hidden, output;
    bool is_last;
} Block;

typedef struct {
    Fourier fourier;
    Matrix inputs;  // for one sample: f, and the nodes' positions
    Layer lifting_first, lifting_second;
    Activation lifted;
    Block blocks[BLOCKS];
    Layer projection_first;
    Parameter projection_weight, projection_bias;  // of the one output
    Activation projected;                          // for one sample

    Matrix mixed, d_spectra;  // for a tile
    Matrix dv;                // for a tile: the gradient, as it passes from block to block
    Matrix d_wide, d_narrow, d_field, d_output;  // for one sample
} Fno;

static Activation new_activation(Memory *memory, int rows, int columns) {
    return (Activation){scratch(memory, rows, columns), scratch(memory, rows, columns)};
}

static void prepare(void *network, Memory *memory, const int *sizes, int batch) {
    Fno *fno = network;
    const int nodes = sizes[0], width = padded(sizes[1]);
    const int wide = padded(sizes[2]), narrow = padded(sizes[3]);  // the hidden layers
    const int samples = smaller(TILE, batch), rows = samples * nodes;

    prepare_fourier(&fno->fourier, memory, nodes, width, samples);
    fno->inputs = next_constant(memory, nodes, LIFTING_INPUTS);
    fno->lifting_first = next_layer(memory, LIFTING_INPUTS, wide);
    fno->lifting_second = next_layer(memory, wide, width);
    fno->lifted = new_activation(memory, rows, wide);
    for (int b = 0; b < BLOCKS; b++) {
        Block *block = &fno->blocks[b];
        prepare_convolution(&block->convolution, &fno->fourier, memory, width);
        block->first = next_layer(memory, width, narrow);
        block->second = next_layer(memory, narrow, width);
        block->gate = next_parameter(memory, 1, width);
        block->input = b ? fno->blocks[b - 1].output.values : scratch(memory, rows, width);
        block->spectra = scratch(memory, rows, width);
        block->convolved = new_activation(memory, rows, width);
        block->hidden = new_activation(memory, rows, narrow);
        block->output = new_activation(memory, rows, width);
        block->is_last = b == BLOCKS - 1;
    }
    fno->projection_first = next_layer(memory, width, wide);
    fno->projection_weight = next_parameter(memory, 1, wide);
    fno->projection_bias = next_parameter(memory, 1, PADDING);
    fno->projected = new_activation(memory, nodes, wide);

    fno->mixed = scratch(memory, rows, width);
    fno->d_spectra = scratch(memory, rows, width);
    fno->dv = scratch(memory, rows, width);
    fno->d_wide = scratch(memory, nodes, wide);
    fno->d_narrow = scratch(memory, nodes, narrow);
    fno->d_field = scratch(memory, nodes, width);
    fno->d_output = scratch(memory, nodes, 1);
}

// The rows of a tile's matrix that belong to sample s.
INLINE Matrix sample(const Fno *fno, Matrix tile, int s) {
    return some_rows(tile, s * fno->fourier.nodes, fno->fourier.nodes);
}

INLINE Matrix first_samples(const Fno *fno, Matrix tile, int count) {
    return some_rows(tile, 0, count * fno->fourier.nodes);
}

// ---- The lifting

static Matrix inputs_of(const Fno *fno, Matrix f, int s) {
    for (int n = 0; n < f.columns; n++) *entry(fno->inputs, n, 0) = *entry(f, s, n);
    return fno->inputs;
}

static void lift(const Fno *fno, Matrix f, int s) {
    Matrix hidden = sample(fno, fno->lifted.values, s);
    forward(&fno->lifting_first, inputs_of(fno, f, s), hidden);
    gelu(hidden, sample(fno, fno->lifted.slopes, s));
    forward(&fno->lifting_second, hidden, sample(fno, fno->blocks[0].input, s));
}

static void lift_backward(const Fno *fno, Matrix f, int s) {
    Matrix hidden = sample(fno, fno->lifted.values, s);
    backward(&fno->lifting_second, hidden, sample(fno, fno->dv, s), fno->d_wide);
    multiply(fno->d_wide, sample(fno, fno->lifted.slopes, s));
    add_gradients(&fno->lifting_first, inputs_of(fno, f, s), fno->d_wide);
}

// ---- A block

static void block_forward(const Fno *fno, const Block *block, int samples) {
    const Fourier *fourier = &fno->fourier;
    for (int s = 0; s < samples; s++)
        to_spectrum(fourier, sample(fno, block->input, s), sample(fno, block->spectra, s));
    mix(&block->convolution, fourier, first_samples(fno, block->spectra, samples),
        first_samples(fno, fno->mixed, samples));

    for (int s = 0; s < samples; s++) {
        Matrix input = sample(fno, block->input, s), gate = repeated(block->gate.value);
        Matrix convolved = sample(fno, block->convolved.values, s);
        Matrix hidden = sample(fno, block->hidden.values, s);
        Matrix output = sample(fno, block->output.values, s);

        to_field(fourier, sample(fno, fno->mixed, s), convolved);
        if (!block->is_last) gelu(convolved, sample(fno, block->convolved.slopes, s));
        forward(&block->first, convolved, hidden);
        gelu(hidden, sample(fno, block->hidden.slopes, s));
        forward(&block->second, hidden, output);
        EACH_VECTOR(output, n, j) *lanes(output, n, j) += *lanes(gate, n, j) * *lanes(input, n, j);
        if (!block->is_last) gelu(output, sample(fno, block->output.slopes, s));
    }
}

// Turns dv from the gradient of (gate input) into that of the input.
static void gate_backward(Parameter gate, Matrix input, Matrix dv) {
    for (int j = 0; j < dv.columns; j += LANES) {
        Vector value = *lanes(gate.value, 0, j), sum = {0};
        for (int n = 0; n < dv.rows; n++) {
            sum += *lanes(dv, n, j) * *lanes(input, n, j);
            *lanes(dv, n, j) *= value;
        }
        *lanes(gate.gradient, 0, j) += sum;
    }
}

// Turns fno->dv from the gradient of the block's output into that of its input.
static void block_backward(const Fno *fno, const Block *block, int samples) {
    const Fourier *fourier = &fno->fourier;
    const Matrix d_mixed = fno->mixed, d_hidden = fno->d_narrow, d_convolved = fno->d_field;
    for (int s = 0; s < samples; s++) {
        Matrix dv = sample(fno, fno->dv, s);
        if (!block->is_last) multiply(dv, sample(fno, block->output.slopes, s));
        backward(&block->second, sample(fno, block->hidden.values, s), dv, d_hidden);
        multiply(d_hidden, sample(fno, block->hidden.slopes, s));
        backward(&block->first, sample(fno, block->convolved.values, s), d_hidden, d_convolved);
        if (!block->is_last) multiply(d_convolved, sample(fno, block->convolved.slopes, s));
        to_spectrum(fourier, d_convolved, sample(fno, d_mixed, s));
        gate_backward(block->gate, sample(fno, block->input, s), dv);
    }

    mix_backward(&block->convolution, fourier, first_samples(fno, block->spectra, samples),
                 first_samples(fno, d_mixed, samples), first_samples(fno, fno->d_spectra, samples));
    for (int s = 0; s < samples; s++) {
        Matrix dv = sample(fno, fno->dv, s);
        to_field(fourier, sample(fno, fno->d_spectra, s), fno->d_field);
        add(dv, dv, fno->d_field);
    }
}

// ---- The projection

// Forward and straight back, into fno->dv. Returns the sample's sum of squared errors, each of
// which has the weight `share` in the loss.
static float project(const Fno *fno, Matrix u, int s, float share) {
    const Matrix v = sample(fno, fno->blocks[BLOCKS - 1].output.values, s);
    const Matrix hidden = fno->projected.values, weight = fno->projection_weight.value;
    forward(&fno->projection_first, v, hidden);
    gelu(hidden, fno->projected.slopes);

    float squares = 0, errors = 0;
    for (int n = 0; n < hidden.rows; n++) {
        Vector sum = {0};
        for (int j = 0; j < hidden.columns; j += LANES)
            sum += *lanes(hidden, n, j) * *lanes(weight, 0, j);
        float error = sum_of_lanes(sum) + *fno->projection_bias.value.at - *entry(u, s, n);
        squares += error * error;
        errors += error;
        *entry(fno->d_output, n, 0) = 2 * share * error;
    }

    *fno->projection_bias.gradient.at += 2 * share * errors;
    add_product(fno->projection_weight.gradient, transposed(fno->d_output), hidden);
    product(fno->d_wide, fno->d_output, weight, ZERO);
    multiply(fno->d_wide, fno->projected.slopes);
    backward(&fno->projection_first, v, fno->d_wide, sample(fno, fno->dv, s));
    return squares;
}

// ---- The whole network

static double differentiate_tile(const Fno *fno, Matrix f, Matrix u, float share) {
    double squares = 0;
    for (int s = 0; s < f.rows; s++) lift(fno, f, s);
    for (int b = 0; b < BLOCKS; b++) block_forward(fno, &fno->blocks[b], f.rows);
    for (int s = 0; s < f.rows; s++) squares += project(fno, u, s, share);
    for (int b = BLOCKS - 1; b >= 0; b--) block_backward(fno, &fno->blocks[b], f.rows);
    for (int s = 0; s < f.rows; s++) lift_backward(fno, f, s);
    return squares;
}

static float differentiate(void *network, Matrix f, Matrix u) {
    const Fno *fno = network;
    refresh(&fno->lifting_second);
    refresh(&fno->projection_first);
    for (const Block *block = fno->blocks; block < fno->blocks + BLOCKS; block++) {
        make_factors(&block->convolution, &fno->fourier);
        refresh(&block->first);
        refresh(&block->second);
    }

    const float share = 1.0 / u.rows / u.columns;
    double squares = 0;
    for (int first = 0; first < f.rows; first += TILE) {
        int count = smaller(TILE, f.rows - first);
        Matrix f_tile = some_rows(f, first, count), u_tile = some_rows(u, first, count);
        squares += differentiate_tile(fno, f_tile, u_tile, share);
    }

    for (int b = 0; b < BLOCKS; b++) collect_gradients(&fno->blocks[b].convolution, &fno->fourier);
    return share * squares;
}

const Model fno = {prepare, differentiate, sizeof(Fno)};
