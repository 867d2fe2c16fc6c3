# Every setting; docs/configuration.md explains them at length.
# Change one for a single call with, for instance:  --config scale=smoke noise_level=1e-2
# A top-level value beats the scale's, so the keys that a scale sets are commented out up here.

scale: quick # smoke, quick or paper; results go to results/<scale>/

# ---- How to compute
device: cpu # or cuda, for the networks
stacked: false # true trains all train sets of a (model, seed) side by side, in one job
route: fast # stock trains the library's own module with eager AdamW; same model, slower
fem_solver: dolfinx # exact integrates the Green's function instead, and needs no FEniCSx
checkpoint_seconds: 60 # how often a network's job saves its progress
after_upgrade: ask # when only spanbench has changed since a run was stored: ask, keep or retrain

# ---- What to compute
use_models: all # or a list, such as [linear, mlp]
use_experiments: all # or a list of: poisson, noise, biharmonic, poisson2d, float32, and your own;
# or of those that `all` leaves out: reaction, burgers, darcy, ks, vorticity (docs/equations.md)
amplitudes: [] # further test sets, such as [0.5, 2]; they need no further training
test_grids: [] # the same functions on other grids, such as [11, 44]
everywhere: [] # models that join every experiment whose data they can take
extra_spaces: [] # more rows and columns, such as [legendre4, chebyshev4, grf0.2]
# spaces: [fem, poly3, sin2]
# models:
#   mlp: {steps: 5000, seeds: 3}
#   mine: {build: my_model.py:build} # docs/your-model.md
#   ridge: {fit: my_model.py:fit}
# families:
#   bump: my_family.py:basis # docs/your-family.md
# equations:
#   helmholtz: {c: -4} # docs/your-equation.md
#   mine: {solve: my_solver.py:solve}
# datasets:
#   lab: {files: [run1.npz, run2.npz]} # docs/audit.md

# The models of the experiments besides `poisson`, which takes them all.
experiments:
  noise: {models: [linear]}
  biharmonic: {models: [linear]}
  poisson2d: {models: [linear]}
  reaction: {models: [linear, mlp, fno], amplitudes: [0.5, 2, 4], test_grids: [11, 44],
    max_test_count: 200}
  burgers: {models: [linear, mlp, fno], amplitudes: [0.5, 2, 4], test_grids: [11, 44],
    max_test_count: 200}
  darcy: {models: [least_squares, mlp, fno], amplitudes: [0.5, 2], test_grids: [11, 44],
    max_train_count: 1000, max_test_count: 50, settings: {batch_size: 16}}
  # The two in time have their own grids, and their own `spaces` unless you list some here.
  ks: {models: [persistence, least_squares, cnn], trajectory_steps: 100, amplitudes: [0.5, 2],
    settings: {batch_size: 16}}
  vorticity: {models: [persistence, least_squares, unet], trajectory_steps: 20,
    amplitudes: [0.5, 2], max_test_count: 320, settings: {batch_size: 8}}

# ---- Where the paper is silent (docs/replication.md)
n_grid: 22 # intervals, so 23 nodes with both ends
diffusivity: 1.0 # the k in -k u'' = f
coefficients: symmetric # uniform on (-1, 1); or positive, on (0, 1); or normal; or roots
normalization: space # unit norm of u: expected over the space; or for each sample; or of the set
noise_level: 1e-3 # of each array's RMS, in the noise experiment

# The target `conventions` retrains these models under these other readings.
conventions:
  models: [fd, fd4, linear, deep_linear, mlp, deeponet, pinn]
  readings: [positive, roots, normal, sample_norm, set_norm, weight_decay, no_decay]

# ---- The reference results (docs/reference.md)
pack_conventions: false # whether the target `pack` includes the readings above
packs: [] # files that the target `publish` takes into results/reference/
publish_reduced: [] # what it may take on a shorter schedule, such as [poisson-roots/fno]

# ---- Scales. Each starts from `paper`, which is the paper's Appendix B.
scales:
  paper:
    spaces: [fem,
      poly1, poly2, poly3, poly4, poly5, poly6, poly7, poly8,
      cos1, cos2, cos3, cos4, cos5, cos6, cos7, cos8,
      sin1, sin2, sin3, sin4, sin5, sin6, sin7, sin8]
    order_2d: 8 # the 2D spaces are sin1x1 .. sin8x8
    train_count: 10000
    test_count: 1000
    sweep_limit: 65536 # the finest grid of Fig. 13
    models:
      fd: {seeds: 5}
      fd4: {seeds: 5}
      linear: {seeds: 5, steps: 2000, rate: 1e-1, final_rate: 1e-6, decay: linear,
        weight_decay: 0, precision: float64}
      deep_linear: {seeds: 5, steps: 2000, rate: 1e-1, final_rate: 1e-6, decay: linear,
        weight_decay: 0.01, width: 100}
      mlp: {seeds: 5, steps: 200000, rate: 1e-2, final_rate: 1e-6, decay: linear,
        weight_decay: 0.01, batch_size: 256, width: 1024}
      deeponet: {seeds: 5, steps: 20000, rate: 1e-3, final_rate: 1e-6, decay: step,
        weight_decay: 0.01, batch_size: 256, width: 256}
      # compile: pass the step through torch.compile, on a GPU only
      fno: {seeds: 5, steps: 200000, rate: 1e-2, final_rate: 1e-6, decay: linear,
        weight_decay: 0.01, batch_size: 256, width: 32, modes: 64, compile: true}
      pi_deeponet: {seeds: 5, steps: 20000, rate: 1e-3, final_rate: 1e-6, decay: step,
        weight_decay: 0.01, batch_size: 256, width: 256}
      # steps: of L-BFGS, after adam_steps of Adam
      pinn: {seeds: 5, steps: 1000, adam_steps: 200, rate: 1e-3, width: 20, initial_w: 2.0}
    # What a model of your own gets, unless its entry says otherwise.
    own_models: {seeds: 5, steps: 20000, rate: 1e-3, final_rate: 1e-6, decay: linear,
      weight_decay: 0.01, batch_size: 256}
    # The one protocol of the leaderboard (docs/leaderboard.md). Rows under any other stand apart.
    leaderboard:
      equations: [poisson, reaction, burgers, darcy]
      models: [zero, least_squares, gp, mlp, deeponet, fno, unet, transformer]
      train_spaces: [fem, poly3, poly6, cos3, cos6, sin3, sin6]
      amplitudes: [0.5, 2]
      test_grids: [11, 44]
      seeds: 3
      train_count: 2000
      test_count: 200
      steps: 2000
      batch_size: 32
      rates: [3e-4, 1e-3, 3e-3, 1e-2]
      final_rate: 1e-6
      decay: linear
      weight_decay: 0.01
      in_2d: {seeds: 1, train_count: 1000, test_count: 50, steps: 2000, batch_size: 8}
      # Ranked by rollout, when use_experiments names them. The counts are of single steps.
      models_in_time: [persistence, least_squares, mlp, fno, unet, cnn]
      in_time:
        ks: {train_spaces: [fourier4, fourier16, grf0.02], seeds: 3, steps: 3000, batch_size: 16,
          train_count: 10000, test_count: 3200, trajectory_steps: 100, rollout_steps: 200}
        vorticity: {train_spaces: [fourier2, grf0.1, grf0.2], seeds: 1, steps: 4000, batch_size: 8,
          train_count: 10000, test_count: 640, trajectory_steps: 20, rollout_steps: 60}

  quick:
    order_2d: 4
    models:
      fd: {seeds: 2}
      fd4: {seeds: 2}
      linear: {seeds: 2}
      deep_linear: {seeds: 2}
      mlp: {seeds: 1, steps: 2000}
      deeponet: {seeds: 1, steps: 2000}
      fno: {seeds: 1, steps: 400, compile: false}
      pi_deeponet: {seeds: 1, steps: 2000}
      pinn: {seeds: 2}
    own_models: {seeds: 2, steps: 2000}

  smoke:
    spaces: [fem, poly1, poly3, cos2, cos7, sin2, sin4]
    order_2d: 2
    train_count: 512
    test_count: 64
    sweep_limit: 256
    models:
      fd: {seeds: 1}
      fd4: {seeds: 1}
      linear: {seeds: 1}
      deep_linear: {seeds: 1, steps: 500}
      mlp: {seeds: 1, steps: 200, batch_size: 64}
      deeponet: {seeds: 1, steps: 200, batch_size: 64}
      fno: {seeds: 1, steps: 60, batch_size: 32, compile: false}
      pi_deeponet: {seeds: 1, steps: 200, batch_size: 64}
      pinn: {seeds: 1, steps: 100, adam_steps: 50}
    own_models: {seeds: 1, steps: 200, batch_size: 64}
    leaderboard:
      seeds: 1
      steps: 100
      in_2d: {train_count: 32, test_count: 4, steps: 20}
      in_time:
        ks: {seeds: 1, steps: 50, train_count: 200, test_count: 40, trajectory_steps: 10,
          rollout_steps: 15}
        vorticity: {steps: 20, train_count: 32, test_count: 8, trajectory_steps: 4, rollout_steps: 6}
