# Snakemake reads this by itself. It beats any --profile key by key, so it holds no resources.
keep-going: true # a failed job does not stop the others
rerun-incomplete: true
scheduler: greedy # the default solver is many times slower with a thousand jobs ready
scheduler-subsample: 64
max-checksum-file-size: 0 # fingerprints decide what is current, and have their own checksums
