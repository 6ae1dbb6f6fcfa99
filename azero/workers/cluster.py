"""Choose where tasks run."""

from typing import Annotated, Literal

from pydantic import Field

from azero.base.settings import Auto, NoEffect, Settings, Trait
from azero.inference.device import default_workers, served_devices
from azero.workers.gpu_pool import GpuPool
from azero.workers.pool import Pool
from azero.workers.workers import InProcess, Workers

_ON_A_CLUSTER = NoEffect(
    "on the cluster at ray_address", lambda command: command.ray_address not in (None, "local")
)


class ClusterSettings(Settings):
    """Where the work runs. It never changes the results."""

    workers: Annotated[Auto[int], Trait.FREE, _ON_A_CLUSTER] = Field(default=None, ge=1, le=1024)
    """Worker processes on this machine. auto: one per core, and two with CUDA."""
    cluster: Annotated[Literal["local", "ray"], Trait.FREE] = "local"
    """local: this machine's cores. ray: those of the cluster at ray_address, or a new local one."""
    ray_address: Annotated[str | None, Trait.FREE] = None
    """HOST:PORT of a cluster that `ray start` started, or auto. It implies cluster=ray."""

    def start_workers(self, device: str) -> Workers:
        """Return the workers. A single local worker is this process itself."""
        if self.cluster == "ray" or self.ray_address:
            from azero.workers.ray_workers import RayWorkers

            return RayWorkers(self.ray_address, self.workers, device)
        count = self.workers or default_workers(device)
        if count == 1:
            return InProcess()
        devices = served_devices(device)[:count]
        return GpuPool(count, devices) if devices else Pool(count)
