"""A real Ray cluster of two nodes on loopback. Reads commands from standard input, and ends with it."""

import socket
import sys

import ray
from ray.cluster_utils import Cluster

assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray probes outside addresses wherever it can"

NODE = {"num_cpus": 1, "memory": 2 << 30, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}

cluster = Cluster()
try:
    cluster.add_node(**NODE, include_dashboard=False, ray_client_server_port=10001)
    second = cluster.add_node(**NODE, num_gpus=1)
    cluster.wait_for_nodes()
    raylet = second.all_processes["raylet"][0].process.pid
    print("ready", cluster.address, raylet, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
        print("killed", flush=True)
finally:
    ray.shutdown()
    cluster.shutdown()
