# Snakemake reads this by itself. It beats any --profile key by key, so it holds no resources.
keep-going: true # a failed job does not stop the others
rerun-incomplete: true
scheduler: greedy # the default solver is many times slower with a thousand jobs ready
scheduler-subsample: 64
max-checksum-file-size: 2000000000 # or touching a file over 1 MB would rerun what reads it
