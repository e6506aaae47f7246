"""The commands that start a job of Open MPI or MPICH on this machine alone."""
import os

from support.needs import need


def open_mpi(ranks):
    return [need("mpirun.openmpi", "openmpi-bin"), "-n", ranks, "--oversubscribe", "--host",
            f"localhost:{ranks}", "--mca", "oob_tcp_if_include", "lo", "--mca", "btl", "self,vader",
            *["--allow-run-as-root"] * (os.geteuid() == 0)]


def hydra(ranks, *options):
    return [need("mpiexec.mpich", "mpich"), "-launcher", "fork", "-hosts", "127.0.0.1", "-iface",
            "lo", "-genv", "UCX_TLS", "self,sm", *options, "-n", ranks]
