// What Python calls: set up a network, and take steps of AdamW on it. Also the network's memory.
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "network.h"

enum { CACHE_LINE = 64 };

// Python owns the flat arrays, and lays the parameters and constants out in them one after another.
struct Memory {
    float *weights, *gradient, *constants;
    size_t weights_used, constants_used;
    void *last_allocation;  // each starts with a pointer to the one before it
    bool is_exhausted;
};

typedef struct {
    const Model *model;
    void *network;
    Memory memory;
    Matrix f, u;  // the batch
} Trainer;

typedef struct {
    double beta1, beta2, epsilon, weight_decay;
} AdamW;

// ---- Memory

static Matrix matrix_at(float *at, int rows, int columns) {
    return (Matrix){at, rows, columns, columns, 1};
}

static void *allocate(Memory *memory, size_t bytes) {
    void *allocation;
    if (posix_memalign(&allocation, CACHE_LINE, CACHE_LINE + bytes)) {
        memory->is_exhausted = true;
        return NULL;
    }
    *(void **)allocation = memory->last_allocation;
    memory->last_allocation = allocation;
    return memset((char *)allocation + CACHE_LINE, 0, bytes);
}

Matrix scratch(Memory *memory, int rows, int columns) {
    return matrix_at(allocate(memory, sizeof(float) * rows * columns), rows, columns);
}

Parameter next_parameter(Memory *memory, int rows, int columns) {
    size_t first = memory->weights_used;
    memory->weights_used += (size_t)rows * columns;
    return (Parameter){matrix_at(memory->weights + first, rows, columns),
                       matrix_at(memory->gradient + first, rows, columns)};
}

Matrix next_constant(Memory *memory, int rows, int columns) {
    size_t first = memory->constants_used;
    memory->constants_used += (size_t)rows * columns;
    return matrix_at(memory->constants + first, rows, columns);
}

// ---- Setting up

void close_trainer(Trainer *trainer) {
    void *allocation = trainer->memory.last_allocation;
    while (allocation) {
        void *before = *(void **)allocation;
        free(allocation);
        allocation = before;
    }
    free(trainer);
}

// Returns NULL if memory runs out.
Trainer *open_trainer(const Model *model, const int *sizes, float *constants, float *weights,
                      float *gradient, int batch, int f_columns, int u_columns) {
    Trainer *trainer = malloc(sizeof(Trainer));
    if (!trainer) return NULL;
    Memory *memory = &trainer->memory;
    *memory = (Memory){.weights = weights, .gradient = gradient, .constants = constants};
    trainer->model = model;
    trainer->f = scratch(memory, batch, f_columns);
    trainer->u = scratch(memory, batch, u_columns);
    trainer->network = allocate(memory, model->bytes);
    if (trainer->network) model->prepare(trainer->network, memory, sizes, batch);
    if (!memory->is_exhausted) return trainer;
    close_trainer(trainer);
    return NULL;
}

// For Python to check that both sides mean the same layout.
size_t weight_count(const Trainer *trainer) { return trainer->memory.weights_used; }
size_t constant_count(const Trainer *trainer) { return trainer->memory.constants_used; }

// ---- Steps

static void gather(Matrix batch, const float *samples, const int64_t *rows) {
    const size_t bytes = sizeof(float) * batch.columns;
    for (int i = 0; i < batch.rows; i++)
        memcpy(entry(batch, i, 0), samples + rows[i] * batch.columns, bytes);
}

// The loss on the given rows of f and u. Its gradient is left in the array of that name.
float differentiate(Trainer *trainer, const float *f, const float *u, const int64_t *rows) {
    gather(trainer->f, f, rows);
    gather(trainer->u, u, rows);
    memset(trainer->memory.gradient, 0, sizeof(float) * trainer->memory.weights_used);
    return trainer->model->differentiate(trainer->network, trainer->f, trainer->u);
}

// torch.optim.AdamW's step number `step`, counted from 1.
static void update(const Memory *memory, float *restrict means, float *restrict squares,
                   const AdamW *adamw, double rate, int64_t step) {
    float *restrict weights = memory->weights;
    const float *restrict gradient = memory->gradient;
    const float mean_gain = 1 - adamw->beta1, square_gain = 1 - adamw->beta2;
    const float beta2 = adamw->beta2, epsilon = adamw->epsilon;
    const float kept = 1 - rate * adamw->weight_decay;
    const float stride = rate / (1 - pow(adamw->beta1, step));
    const float unbias = 1 / sqrt(1 - pow(adamw->beta2, step));
    for (size_t i = 0; i < memory->weights_used; i++) {
        means[i] += mean_gain * (gradient[i] - means[i]);
        squares[i] = beta2 * squares[i] + square_gain * gradient[i] * gradient[i];
        weights[i] = kept * weights[i] - stride * means[i] / (sqrtf(squares[i]) * unbias + epsilon);
    }
}

// Weight decay takes unused weights and their moments below 1e-38, where x86 processors can be a
// hundred times slower. While training, such numbers count as zero.
#ifdef __SSE__
#include <xmmintrin.h>
enum { TINY_IS_ZERO = 0x8040 };  // the flags FTZ and DAZ
static unsigned float_mode(void) { return _mm_getcsr(); }
static void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
#else
enum { TINY_IS_ZERO = 0 };
static unsigned float_mode(void) { return 0; }
static void set_float_mode(unsigned mode) { (void)mode; }
#endif

// Takes a step for each of the `steps` rates, after `done` earlier ones, on the batches in `rows`.
// Returns the sum of their losses.
double train(Trainer *trainer, const float *f, const float *u, const int64_t *rows, float *means,
             float *squares, const AdamW *adamw, const double *rates, int steps, int64_t done) {
    unsigned callers_mode = float_mode();
    set_float_mode(callers_mode | TINY_IS_ZERO);
    double losses = 0;
    for (int step = 0; step < steps; step++, rows += trainer->f.rows) {
        losses += differentiate(trainer, f, u, rows);
        update(&trainer->memory, means, squares, adamw, rates[step], done + step + 1);
    }
    set_float_mode(callers_mode);
    return losses;
}
