# spanbench run --configfile equations.yaml
# Each is -(a u')' + b u' + c u = f on [0, 1]. Left out, a = 1, b = c = 0, and both ends are zero.
equations:
  helmholtz:
    c: -4
  advection:
    a: 0.1 * (1 + x)
    b: 1
    left: {dirichlet: 1}
    right: {neumann: 0}
    models: [deep_linear] # it has a bias, which a non-zero end calls for
use_experiments: [helmholtz, advection]
