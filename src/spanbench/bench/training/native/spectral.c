#include "spectral.h"

#include <stdbool.h>

// ---- The discrete Fourier transform, as two small matrices
//
// Cosines see only the even part of a field, v[n] + v[-n], and sines only the odd part, which
// halves the work. Neither direction is scaled, so each is the other's transpose, and serves as
// the other's backward pass. The scale goes into the weights instead.

void prepare_fourier(Fourier *fourier, Memory *memory, int nodes, int channels, int samples) {
    fourier->nodes = nodes;
    fourier->modes = nodes / 2 + 1;
    fourier->complex_modes = (nodes - 1) / 2;
    fourier->cosines = next_constant(memory, fourier->modes, fourier->modes);
    fourier->sines = next_constant(memory, fourier->complex_modes, fourier->complex_modes);
    fourier->folded = scratch(memory, nodes, channels);
    fourier->sums = scratch(memory, samples, channels);
    fourier->shared = scratch(memory, samples, channels);
}

INLINE bool is_complex(const Fourier *fourier, int k) {
    return 1 <= k && k <= fourier->complex_modes;
}

// The row of a spectrum that holds the imaginary part of mode k. Its real part is in row k.
INLINE int imaginary_row(const Fourier *fourier, int k) { return fourier->modes + k - 1; }

INLINE void apply_waves(const Fourier *fourier, Matrix in, Matrix out) {
    int modes = fourier->modes, rest = fourier->complex_modes;
    product(some_rows(out, 0, modes), fourier->cosines, some_rows(in, 0, modes), ZERO);
    product(some_rows(out, modes, rest), fourier->sines, some_rows(in, modes, rest), ZERO);
}

void to_spectrum(const Fourier *fourier, Matrix field, Matrix spectrum) {
    const Fourier grid = *fourier;
    for (int j = 0; j < field.columns; j += LANES) {
        *lanes(grid.folded, 0, j) = *lanes(field, 0, j);
        *lanes(grid.folded, grid.nodes / 2, j) = *lanes(field, grid.nodes / 2, j);  // if unpaired
        for (int n = 1; n <= grid.complex_modes; n++) {
            Vector here = *lanes(field, n, j), mirrored = *lanes(field, grid.nodes - n, j);
            *lanes(grid.folded, n, j) = here + mirrored;
            *lanes(grid.folded, imaginary_row(&grid, n), j) = here - mirrored;
        }
    }
    apply_waves(fourier, grid.folded, spectrum);
}

void to_field(const Fourier *fourier, Matrix spectrum, Matrix field) {
    const Fourier grid = *fourier;
    apply_waves(fourier, spectrum, grid.folded);
    for (int j = 0; j < field.columns; j += LANES) {
        *lanes(field, 0, j) = *lanes(grid.folded, 0, j);
        *lanes(field, grid.nodes / 2, j) = *lanes(grid.folded, grid.nodes / 2, j);  // if unpaired
        for (int n = 1; n <= grid.complex_modes; n++) {
            Vector even = *lanes(grid.folded, n, j);
            Vector odd = *lanes(grid.folded, imaginary_row(&grid, n), j);
            *lanes(field, n, j) = even + odd;
            *lanes(field, grid.nodes - n, j) = even - odd;
        }
    }
}

// ---- Mixing the channels of each mode
//
// Mode k is multiplied with the complex matrix P + iQ, where P holds the skip too, since a matrix
// that acts alike on all nodes acts alike on all modes. Gauss's three real products do that:
//
//     real y      = (real x + imaginary x) P + (imaginary x) (-P - Q)
//     imaginary y = (real x + imaginary x) P + (real x) (Q - P)

static Factor new_factor(Memory *memory, int channels) {
    return (Factor){scratch(memory, channels, channels), scratch(memory, channels, channels),
                    scratch(memory, channels, channels)};
}

void prepare_convolution(Convolution *layer, const Fourier *fourier, Memory *memory, int channels) {
    layer->skip = next_parameter(memory, channels, channels);
    layer->bias = next_parameter(memory, 1, channels);
    for (int k = 0; k < fourier->modes; k++) {
        Mode *mode = &layer->modes[k];
        mode->real = next_parameter(memory, channels, channels);
        mode->of_sum = new_factor(memory, channels);
        if (!is_complex(fourier, k)) continue;
        mode->imaginary = next_parameter(memory, channels, channels);
        mode->of_real = new_factor(memory, channels);
        mode->of_imaginary = new_factor(memory, channels);
    }
}

// What the two transforms leave out. A complex mode stands for its conjugate too.
INLINE float scale_of(const Fourier *fourier, int k) {
    return (is_complex(fourier, k) ? 2.0f : 1.0f) / fourier->nodes;
}

static void start_step(const Factor *factor) {
    transpose(factor->transpose, factor->value);
    clear(factor->gradient);
}

// Once a step, before the first `mix`.
void make_factors(const Convolution *layer, const Fourier *fourier) {
    const Matrix skip = layer->skip.value;
    for (int k = 0; k < fourier->modes; k++) {
        const Mode mode = layer->modes[k];
        const float scale = scale_of(fourier, k);
        const Matrix real = mode.real.value, imaginary = mode.imaginary.value;
        EACH_VECTOR(skip, i, j)
            *lanes(mode.of_sum.value, i, j) = scale * (*lanes(real, i, j) + *lanes(skip, i, j));
        start_step(&mode.of_sum);
        if (!is_complex(fourier, k)) continue;
        EACH_VECTOR(skip, i, j) {
            Vector p = *lanes(mode.of_sum.value, i, j), q = scale * *lanes(imaginary, i, j);
            *lanes(mode.of_real.value, i, j) = q - p;
            *lanes(mode.of_imaginary.value, i, j) = -p - q;
        }
        start_step(&mode.of_real);
        start_step(&mode.of_imaginary);
    }
}

// Once a step, after the last `mix_backward`: from the factors' gradients to the parameters'.
void collect_gradients(const Convolution *layer, const Fourier *fourier) {
    const Matrix skip = layer->skip.gradient;
    for (int k = 0; k < fourier->modes; k++) {
        const Mode mode = layer->modes[k];
        const float scale = scale_of(fourier, k);
        EACH_VECTOR(skip, i, j) {
            Vector dp = *lanes(mode.of_sum.gradient, i, j);
            if (is_complex(fourier, k)) {
                Vector of_real = *lanes(mode.of_real.gradient, i, j);
                Vector of_imaginary = *lanes(mode.of_imaginary.gradient, i, j);
                dp -= of_real + of_imaginary;
                *lanes(mode.imaginary.gradient, i, j) += scale * (of_real - of_imaginary);
            }
            *lanes(mode.real.gradient, i, j) += scale * dp;
            *lanes(skip, i, j) += scale * dp;
        }
    }
}

// The same row of each sample's spectrum.
INLINE Matrix across_samples(const Fourier *fourier, Matrix spectra, int row) {
    return (Matrix){entry(spectra, row, 0), spectra.rows / fourier->nodes, spectra.columns,
                    spectra.row_step * fourier->nodes, 1};
}

// From the spectra x to the spectra y. The bias is constant in space, so it joins mode 0.
void mix(const Convolution *layer, const Fourier *fourier, Matrix x, Matrix y) {
    const int samples = x.rows / fourier->nodes;
    const Matrix sums = some_rows(fourier->sums, 0, samples);
    const Matrix shared = some_rows(fourier->shared, 0, samples);
    for (int k = 0; k < fourier->modes; k++) {
        const Mode *mode = &layer->modes[k];
        Matrix real_x = across_samples(fourier, x, k), real_y = across_samples(fourier, y, k);
        if (!is_complex(fourier, k)) {
            product(real_y, real_x, mode->of_sum.value, k ? ZERO : repeated(layer->bias.value));
            continue;
        }
        Matrix imaginary_x = across_samples(fourier, x, imaginary_row(fourier, k));
        Matrix imaginary_y = across_samples(fourier, y, imaginary_row(fourier, k));
        add(sums, real_x, imaginary_x);
        product(shared, sums, mode->of_sum.value, ZERO);
        product(real_y, imaginary_x, mode->of_imaginary.value, shared);
        product(imaginary_y, real_x, mode->of_real.value, shared);
    }
}

void mix_backward(const Convolution *layer, const Fourier *fourier, Matrix x, Matrix dy,
                  Matrix dx) {
    const int samples = x.rows / fourier->nodes;
    const Matrix sums = some_rows(fourier->sums, 0, samples);
    const Matrix d_shared = some_rows(fourier->shared, 0, samples);
    add_column_sums(layer->bias.gradient, across_samples(fourier, dy, 0));
    for (int k = 0; k < fourier->modes; k++) {
        const Mode *mode = &layer->modes[k];
        Matrix real_x = across_samples(fourier, x, k);
        Matrix real_dy = across_samples(fourier, dy, k), real_dx = across_samples(fourier, dx, k);
        if (!is_complex(fourier, k)) {
            add_product(mode->of_sum.gradient, transposed(real_x), real_dy);
            product(real_dx, real_dy, mode->of_sum.transpose, ZERO);
            continue;
        }
        Matrix imaginary_x = across_samples(fourier, x, imaginary_row(fourier, k));
        Matrix imaginary_dy = across_samples(fourier, dy, imaginary_row(fourier, k));
        Matrix imaginary_dx = across_samples(fourier, dx, imaginary_row(fourier, k));
        add(sums, real_x, imaginary_x);
        add(d_shared, real_dy, imaginary_dy);
        add_product(mode->of_sum.gradient, transposed(sums), d_shared);
        add_product(mode->of_real.gradient, transposed(real_x), imaginary_dy);
        add_product(mode->of_imaginary.gradient, transposed(imaginary_x), real_dy);

        Matrix d_sums = sums;  // which are no longer needed
        product(d_sums, d_shared, mode->of_sum.transpose, ZERO);
        product(real_dx, imaginary_dy, mode->of_real.transpose, d_sums);
        product(imaginary_dx, real_dy, mode->of_imaginary.transpose, d_sums);
    }
}
