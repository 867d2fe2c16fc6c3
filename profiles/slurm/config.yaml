# Slurm, through Snakemake's executor plugin. Edit the three marked places; see docs/clusters.md.
executor: slurm
jobs: 200 # in the queue at once
local-cores: 4 # datasets, the linear models, tables and figures run where Snakemake runs
retries: 2 # each with twice the memory and time
latency-wait: 60 # for a shared file system

default-resources:
  mem_mb: 2000
  runtime: 15
  # slurm_account: my-account # <- your account
  # slurm_partition: my-partition # <- your partition

# The rules that take a GPU when `device` is cuda. A partition of their own goes here too.
set-resources:
  train_network: &gpu_jobs
    nodes: 1
    # gpu_model: h100 # <- your GPU type
  train_stack: *gpu_jobs
  train_stack_2d: *gpu_jobs
