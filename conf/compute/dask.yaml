defaults: [local, _self_]

backend: dask
address: null  # The scheduler's; without one, a cluster is started on 127.0.0.1.
wait: 60       # Seconds to wait for the first worker.
