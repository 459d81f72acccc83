# SPDX-License-Identifier: MIT
"""A sampling schedule from Flowcurve, as one PyTorch function.

Row k of WEIGHTS mixes the noise and the network's outputs so far into its input at TIMES[k]; the last row is the sample.
"""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

# The schedule.
NAME = "One Euler step"
MODEL = "emoji-flow"
SHAPE: list[int] = []
GUIDANCE: float | None = None
WEIGHTS = [[1.0], [1.0, 1.0]]
TIMES = [0.0]
# End of the schedule.

Network = Callable[[Tensor, Tensor], Tensor]


@torch.no_grad()
def sample(network: Network, noise: Tensor, unconditional: Network | None = None, guidance: float | None = None) -> Tensor:
    """Turns standard normal noise into float32 samples.

    network(x, t) gets x in the noise's type and one t for each sample. With unconditional(x, t), the two are combined
    at `guidance`, by default the schedule's. If network applies guidance itself, give its scale as `guidance`.
    """
    if guidance is None and unconditional is None and GUIDANCE not in (None, 1):
        raise ValueError(f"The schedule was made for a guidance of {GUIDANCE:g}: pass unconditional=, or guidance= if "
                         "network applies it itself.")
    if guidance is not None and GUIDANCE not in (None, guidance):
        warnings.warn(f"The schedule was made for a guidance of {GUIDANCE:g}, and runs at {guidance:g}.", stacklevel=3)
    if SHAPE and list(noise.shape[1:]) != SHAPE:
        warnings.warn(f"The schedule was made for {MODEL}, but the noise has the shape {list(noise.shape[1:])}.", stacklevel=3)
    scale = next(value for value in (guidance, GUIDANCE, 1.0) if value is not None)
    terms = [noise.float()]

    def mix_terms() -> Tensor:
        return sum((w * term for w, term in zip(WEIGHTS[len(terms) - 1], terms)), torch.zeros_like(terms[0]))

    def predict(function: Network, t: Tensor) -> Tensor:
        return function(mix_terms().to(noise.dtype), t.repeat(len(noise))).to(torch.float32, copy=True)

    for t in torch.tensor(TIMES, device=noise.device):
        output = predict(network, t)
        terms.append(output if unconditional is None or scale == 1 else predict(unconditional, t).lerp(output, scale))
    return mix_terms()
