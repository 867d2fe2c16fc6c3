// Activations, which act in place, and their backward passes.
#include "matrix.h"

enum { MANTISSA_BITS = 23, SIGN_BIT = ~0x7fffffff };

INLINE Vector magnitude(Vector x) { return (Vector)((Bits)x & ~SIGN_BIT); }

// 2^y = 2^n (1 + rest), where n is y rounded to a whole number.
typedef struct {
    Bits exponent;  // adding this to a float's bits multiplies it by 2^n
    Vector rest;
} Power;

// For y <= 0, to float32's precision. It stops falling at 2^-100.
INLINE Power power_of_two(Vector y) {
    const float lowest = -100, rounder = 0x1.8p23f;  // a sum with this keeps n in its last bits
    y = where(y < lowest, (Vector){0} + lowest, y);
    Vector shifted = y + rounder;
    Vector z = y - (shifted - rounder);
    Vector p = 1.535336188e-4f * z + 1.339887440e-3f;  // Cephes' polynomial for (2^z - 1) / z
    p = p * z + 9.618437357e-3f;
    p = p * z + 5.550332471e-2f;
    p = p * z + 2.402264791e-1f;
    p = p * z + 6.931472029e-1f;
    return (Power){(Bits)shifted << MANTISSA_BITS, p * z};
}

INLINE Vector scaled(Vector x, Power power) { return (Vector)((Bits)x + power.exponent); }

// gelu(x) = x Phi(x), with slope Phi(x) + x phi(x), where phi is the normal density and Phi its
// integral. By Abramowitz and Stegun's 26.2.17, which torch uses too, 1 - Phi(|x|) is phi(x) times
// a polynomial in t = 1 / (1 + 0.2316419 |x|), to within 7.5e-8.
// Both matrices must lie in memory without gaps. Two short loops run faster than one long one.
void gelu(Matrix x, Matrix slope) {
    Vector *values = lanes(x, 0, 0), *slopes = lanes(slope, 0, 0);
    int count = x.rows * x.columns / LANES;
    for (int i = 0; i < count; i++) {  // phi(x) = 2^(-x^2 log2(e) / 2 - log2(2 pi) / 2)
        Power power = power_of_two(-0.72134752f * values[i] * values[i] - 1.32574806f);
        slopes[i] = scaled(1 + power.rest, power);
    }
    for (int i = 0; i < count; i++) {
        Vector v = values[i], density = slopes[i];
        Vector t = 1 / (1 + 0.2316419f * magnitude(v));
        Vector p = 1.330274429f * t - 1.821255978f;
        p = p * t + 1.781477937f;
        p = p * t - 0.356563782f;
        p = p * t + 0.319381530f;
        Vector tail = p * (t * density);
        Vector integral = where((Bits)v < 0, tail, 1 - tail);
        values[i] = v * integral;
        slopes[i] = integral + v * density;
    }
}

// With a slope of 0, it is the plain ReLU.
void leaky_relu(Matrix x, float slope) {
    EACH_VECTOR(x, i, j) {
        Vector v = *lanes(x, i, j);
        *lanes(x, i, j) = where(v > 0, v, slope * v);
    }
}

// Turns the gradient of the output y into that of the input.
void leaky_relu_backward(Matrix gradient, Matrix y, float slope) {
    EACH_VECTOR(y, i, j) {
        Vector dy = *lanes(gradient, i, j);
        *lanes(gradient, i, j) = where(*lanes(y, i, j) > 0, dy, slope * dy);
    }
}

// tanh |x| = -m / (2 + m), with m = exp(-2 |x|) - 1. That keeps its digits near x = 0.
void hyperbolic_tangent(Matrix x) {
    EACH_VECTOR(x, i, j) {
        Vector v = *lanes(x, i, j);
        Power power = power_of_two(-2.88539008f * magnitude(v));  // the factor is 2 log2(e)
        Vector whole = scaled((Vector){0} + 1, power);
        Vector m = whole * power.rest + (whole - 1);
        *lanes(x, i, j) = (Vector)((Bits)magnitude(m / (2 + m)) | ((Bits)v & SIGN_BIT));
    }
}

void hyperbolic_tangent_backward(Matrix gradient, Matrix y) {
    EACH_VECTOR(y, i, j) *lanes(gradient, i, j) *= 1 - *lanes(y, i, j) * *lanes(y, i, j);
}
