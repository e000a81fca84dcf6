"""Runs a PyTorch model's linear and convolution layers on crossbars.

analog = nonvol.torch.convert(model.eval(), device="pcm")
logits = analog(images)
pandas.DataFrame(nonvol.torch.report(analog))
"""

import copy
import math
import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("nonvol.torch needs PyTorch: install nonvol[torch]") from error
from torch import Tensor, nn

from ._native import Crossbar
from ._results import Record, StrPath

__all__ = ["convert", "report", "set_time"]

_Model = TypeVar("_Model", bound=nn.Module)
_Convolution: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d
_Layer: TypeAlias = nn.Linear | _Convolution

_KINDS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
# These hold a matrix too, but multiply by it in a way of their own.
_OTHERS = (nn.modules.conv._ConvNd, nn.MultiheadAttention, nn.RNNBase, nn.RNNCellBase, nn.Bilinear)
# The values in the patches that are cut from a batch at once, unless one sample has more.
_MOST_PATCH_VALUES = 1 << 24
_SUMMED = ("arrays", "cells", "mvms", "macs", "cell_writes", "energy_pj", "product_pj", "write_pj")


def convert(model: _Model, device: StrPath = "rram", seed: int = 0, **options: Any) -> _Model:
    """A copy of a model whose linear and convolution layers multiply on crossbars.

    The options are those of `nonvol.Crossbar`, with `column_scales` on. Biases and all other
    layers stay digital, and a warning names any that holds a matrix. Gradients are those of the
    exact product, and a layer whose weights have changed programs its cells again.
    """
    model = copy.deepcopy(model)
    options = {"column_scales": True} | options
    seeds, digital = np.random.SeedSequence(seed), []
    # Attention uses the weights of this layer without calling it.
    bypassed = [it.out_proj for it in model.modules() if isinstance(it, nn.MultiheadAttention)]
    for name, layer in model.named_modules():
        if hasattr(layer, "_crossbars"):
            raise ValueError("this model is already converted; convert the original")
        if layer in bypassed:
            continue
        if isinstance(layer, _KINDS) and _is_plain(layer):
            hook = _Crossbars(layer, device, seeds.spawn(1)[0], options)
            layer.register_forward_hook(hook, prepend=True, with_kwargs=True)
            vars(layer)["_crossbars"] = hook
        elif isinstance(layer, _KINDS + _OTHERS):
            digital.append(f"{name or 'the model'} ({type(layer).__name__})")
    if digital:
        warnings.warn(f"these layers stay digital: {', '.join(digital)}", stacklevel=2)
    return model


def report(model: nn.Module) -> list[Record]:
    """One record for each layer on crossbars, over all calls so far.

    `relative_error` is the RMS error of its outputs over their RMS, against the exact layer on the
    same inputs. `energy_pj` is the sum of `product_pj` and `write_pj`.
    """
    return [{"layer": name} | crossbars.record() for name, crossbars in _converted(model)]


def set_time(model: nn.Module, seconds: float) -> None:
    """Set the seconds since programming in every layer, and start its error afresh."""
    for _, crossbars in _converted(model):
        crossbars.squared_error = crossbars.squared_output = 0.0
        for group in crossbars.groups:
            group.set_time(seconds)


def _converted(model: nn.Module) -> list[tuple[str, "_Crossbars"]]:
    hooks = [(name, vars(layer).get("_crossbars")) for name, layer in model.named_modules()]
    converted = [(name, hook) for name, hook in hooks if hook is not None]
    if not converted:
        raise ValueError("this model has no layer on crossbars; pass what `convert` returned")
    return converted


def _is_plain(layer: nn.Module) -> bool:
    """Whether a layer computes just what its base class does."""
    base = next(kind for kind in _KINDS if isinstance(layer, kind))
    methods = [name for name in ("forward", "_conv_forward") if hasattr(base, name)]
    return all(getattr(getattr(layer, it), "__func__", None) is getattr(base, it) for it in methods)


def _floats(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", torch.float32)


class _Crossbars:
    """A layer's crossbars, one for each group of channels, as a hook that replaces its output."""

    def __init__(
        self, layer: _Layer, device: StrPath, seed: np.random.SeedSequence, options: dict[str, Any]
    ) -> None:
        self.weight = _floats(layer.weight).clone()
        self.squared_error = self.squared_output = 0.0
        matrices = self._matrices(getattr(layer, "groups", 1))
        seeds = seed.generate_state(len(matrices), np.uint64).tolist()
        self.groups = [
            Crossbar(matrix, device, own, **options)
            for matrix, own in zip(matrices, seeds, strict=True)
        ]

    def _matrices(self, groups: int) -> list[np.ndarray[Any, Any]]:
        return [part.flatten(1).T.numpy() for part in self.weight.chunk(groups)]

    def __call__(
        self, layer: _Layer, values: tuple[Tensor, ...], named: dict[str, Tensor], exact: Tensor
    ) -> Tensor:
        if not torch.equal(weight := _floats(layer.weight), self.weight):
            self.weight = weight.clone()
            for group, matrix in zip(self.groups, self._matrices(len(self.groups)), strict=True):
                group.program(matrix)
        x = _floats(values[0] if values else named["input"])
        bias = 0.0 if layer.bias is None else _floats(layer.bias)
        if isinstance(layer, nn.Linear):
            y = torch.from_numpy(self.groups[0].matmul(x.numpy())) + bias
        else:
            batch = x if x.dim() == layer.weight.dim() else x[None]
            y = torch.cat([self._convolve(patches) for patches in _patches(layer, batch)])
            y = (y + bias).movedim(-1, 1).reshape(exact.shape)
        reference = _floats(exact)
        self.squared_error += float(torch.linalg.vector_norm(y - reference)) ** 2
        self.squared_output += float(torch.linalg.vector_norm(reference)) ** 2
        # This has the values of y, and the layout and gradient of the exact output.
        return (exact - exact.detach()).add_(y.to(exact))

    def _convolve(self, patches: Tensor) -> Tensor:
        """From (samples, *places, channels, *kernel) to (samples, *places, output channels)."""
        channels = patches.dim() // 2
        parts = zip(self.groups, patches.chunk(len(self.groups), channels), strict=True)
        products = [group.matmul(part.flatten(channels).numpy()) for group, part in parts]
        return torch.from_numpy(np.concatenate(products, -1))

    def record(self) -> Record:
        usages = [group.usage() for group in self.groups]
        rows, columns = self.groups[0].shape
        error = math.sqrt(self.squared_error / self.squared_output) if self.squared_output else None
        shape = {"rows": rows, "columns": columns, "groups": len(self.groups)}
        totals = {key: sum(usage[key] for usage in usages) for key in _SUMMED}
        return shape | {"relative_error": error} | totals


def _patches(layer: _Convolution, batch: Tensor) -> Iterator[Tensor]:
    """What the kernel sees at each place, for a few samples at a time."""
    spans = [d * (k - 1) + 1 for k, d in zip(layer.kernel_size, layer.dilation, strict=True)]
    if isinstance(layer.padding, str):
        totals = [span - 1 if layer.padding == "same" else 0 for span in spans]
    else:
        totals = [2 * side for side in layer.padding]
    sides = [side for total in reversed(totals) for side in (total // 2, total - total // 2)]
    mode = "constant" if layer.padding_mode == "zeros" else layer.padding_mode
    patches = nn.functional.pad(batch, sides, mode)
    for axis, span in enumerate(spans):
        patches = patches.unfold(2 + axis, span, layer.stride[axis])[..., :: layer.dilation[axis]]
    patches = patches.movedim(1, 1 + len(spans))
    yield from patches.split(max(1, _MOST_PATCH_VALUES // math.prod(patches.shape[1:])))
