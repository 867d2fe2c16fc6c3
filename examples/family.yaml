# spanbench run fig4 --configfile family.yaml
families:
  decay: my_family.py:basis
extra_spaces: [decay2, decay4, legendre3, chebyshev5, grf0.2]
use_models: [linear]
