# A workstation with one GPU. Add `--config device=cuda stacked=true` on the command line.
cores: all
resources:
  gpu: 1 # jobs that share the GPU at once; raise it to 4 when training unstacked
