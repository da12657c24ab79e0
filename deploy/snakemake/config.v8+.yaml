# The same as config.yaml, for Snakemake 8 and later with snakemake-executor-plugin-cluster-generic.
executor: cluster-generic
cluster-generic-submit-cmd: souk snakemake submit
cluster-generic-status-cmd: souk snakemake status
cluster-generic-cancel-cmd: souk-cancel
cluster-generic-cancel-nargs: 10000
jobs: 500
max-jobs-per-second: 100
max-status-checks-per-second: 100
latency-wait: 60
default-resources: [mem_mb=None]
