# The Souk profile for Snakemake 7: snakemake --profile "$(souk snakemake profile)"
cluster: souk snakemake submit
cluster-status: souk snakemake status
# Snakemake runs this one without a shell, so it must be a single word.
cluster-cancel: souk-cancel
cluster-cancel-nargs: 10000
jobs: 500
max-jobs-per-second: 100
max-status-checks-per-second: 100
# NFS may take this long to show a new file to another host.
latency-wait: 60
# Souk enforces memory limits, so a rule that declares none must not get Snakemake's guess.
default-resources: [mem_mb=None]
