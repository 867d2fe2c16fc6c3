// The FNO's spectral convolution with its bias and linear skip, on a grid that keeps all its modes.
//
// A field is a matrix of nodes by channels. Its spectrum has the same shape: first the real parts
// of the modes 0 to nodes / 2, then the imaginary parts of those that have one. Several samples'
// fields or spectra lie one below another.
#pragma once

#include "network.h"

enum { MAX_MODES = 129 };  // as in fno.py

typedef struct {
    int nodes;
    int modes;          // nodes / 2 + 1
    int complex_modes;  // modes 1 to (nodes - 1) / 2; mode 0 is real, and so is an even grid's last
    Matrix cosines;     // cos(2 pi k n / nodes), for k and n from 0 to modes - 1
    Matrix sines;       // -sin(2 pi k n / nodes), for k and n from 1 to complex_modes
    Matrix folded;      // scratch for one field
    Matrix sums, shared;  // scratch for one mode of all samples
} Fourier;

// One real matrix that a mode is multiplied with.
typedef struct {
    Matrix value, transpose, gradient;
} Factor;

typedef struct {
    Parameter real, imaginary;         // the library's weights
    Factor of_sum, of_real, of_imaginary;  // see `mix`; a real mode has only the first
} Mode;

typedef struct {
    Parameter skip, bias;
    Mode modes[MAX_MODES];
} Convolution;

void prepare_fourier(Fourier *fourier, Memory *memory, int nodes, int channels, int samples);
void to_spectrum(const Fourier *fourier, Matrix field, Matrix spectrum);
void to_field(const Fourier *fourier, Matrix spectrum, Matrix field);

void prepare_convolution(Convolution *layer, const Fourier *fourier, Memory *memory, int channels);
void make_factors(const Convolution *layer, const Fourier *fourier);
void mix(const Convolution *layer, const Fourier *fourier, Matrix x, Matrix y);
void mix_backward(const Convolution *layer, const Fourier *fourier, Matrix x, Matrix dy, Matrix dx);
void collect_gradients(const Convolution *layer, const Fourier *fourier);
