"""Jobs on crossbars, beside aihwkit, badcrossbar and plain products."""

import logging
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import nonvol

from . import inputs
from .job import Call, Case, Job

#: The arrays on which the peers are usually compared, and matrices that need many arrays.
SIDES = (53, 256, 512)
MATRICES = (53, 1_024, 3_240)


def aihwkit_tile(side: int, has_cell_noise: bool) -> Any:
    """A bare tile, without bound management, in the quicker of aihwkit's engines for its noise."""
    import torch
    from aihwkit.simulator.configs import InferenceRPUConfig, TorchInferenceRPUConfig
    from aihwkit.simulator.parameters.enums import BoundManagementType, WeightNoiseType

    torch.set_grad_enabled(False)
    config = InferenceRPUConfig() if has_cell_noise else TorchInferenceRPUConfig()
    config.mapping.max_input_size = config.mapping.max_output_size = 0
    config.forward.bound_management = BoundManagementType.NONE
    if has_cell_noise:
        config.forward.w_noise_type, config.forward.w_noise = WeightNoiseType.PCM_READ, 0.0175
        config.forward.out_noise = 0.0
    tile = config.tile_class(side, side, config)
    tile.set_weights(torch.from_numpy(inputs.normal(side, side) / 5))
    return tile.eval()


def matmul(noise: str, batch: int, is_peer: bool = True) -> Job:
    def case(side: int) -> Case:
        import torch

        weights, x = inputs.normal(side, side), inputs.normal(batch, side)
        options: dict[str, Any] = {"tile_rows": side, "tile_columns": side}
        if noise == "output":
            options |= {"without": "read-noise", "output_noise": 0.06}
        ours = partial(nonvol.Crossbar(weights, "pcm", **options).matmul, x)
        if not is_peer:
            return Case(ours, partial(np.matmul, x, weights))
        return Case(ours, partial(aihwkit_tile(side, noise == "cell"), torch.from_numpy(x)))

    name = f"`Crossbar.matmul`, {noise} noise, batch {batch:,}"
    return Job(name, "a side", SIDES, case, "aihwkit" if is_peer else "NumPy's product", is_peer)


def program(device: str, side: int) -> Case:
    def peer() -> None:
        aihwkit_tile(side, False).drift_weights(1.0)

    return Case(partial(nonvol.Crossbar, inputs.normal(side, side), device), peer)


def mvm(side: int) -> Case:
    weights, x = inputs.matrix(side, side), inputs.matrix(256, side)

    def plain() -> None:
        np.save("floor.npy", np.load(x) @ np.load(weights))

    return Case(Call("crossbar mvm", weights, x, output="out.npy"), plain)


def network(batch: int) -> Case:
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    layers = [nn.Conv2d(3, 64, 3), nn.ReLU(), nn.Conv2d(64, 128, 3, stride=2), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * 14 * 14, 10)).eval()
    images = torch.randn(batch, 3, 32, 32)
    return Case(partial(nonvol.torch.convert(model, "pcm"), images), partial(model, images))


def solve(side: int) -> Case:
    with warnings.catch_warnings(record=True):  # It cannot draw without Cairo.
        import badcrossbar

    logging.disable()
    conductances, volts = inputs.wired(side)
    circuit = volts[:, None], 1 / conductances, 1.5
    peer = partial(badcrossbar.compute, *circuit, node_voltages=False, all_currents=False)
    return Case(Call("crossbar solve", inputs.circuit(side)), peer)


def fit(readings: int) -> Case:
    path = inputs.pulses(readings)
    return Case(Call("crossbar fit", path, output="out.toml"), partial(pd.read_csv, path))


JOBS = [
    *(matmul(noise, batch) for noise in ("output", "cell") for batch in (1, 1_024)),
    matmul("cell", 1_024, is_peer=False),
    Job("`Crossbar`, `pcm`", "a side", MATRICES, partial(program, "pcm"), "aihwkit", True),
    Job("`Crossbar`, `rram`", "a side", MATRICES, partial(program, "rram"), "aihwkit", True),
    Job("`torch.convert`'s model", "images", (1, 32, 320), network, "the plain model"),
    Job("`crossbar mvm`, 256 vectors", "a side", MATRICES, mvm, "NumPy's product", is_batch=True),
    Job("`crossbar solve`", "a side", (16, 81, 256), solve, "badcrossbar", True, is_batch=True),
    Job("`crossbar fit`", "readings", (1_000, 100_000, 1_000_000), fit, "`pandas.read_csv`"),
]
