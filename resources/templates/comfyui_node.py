# SPDX-License-Identifier: MIT
"""A sampling schedule from Flowcurve, as a ComfyUI node: put this file in custom_nodes.

Row k of WEIGHTS mixes the noise and the data estimates so far into the state of the call at SIGMAS[k]; the last row is
the sample. A state is u * data + (1 - u) * noise, where sigma is 1 - u for a flow and else (1 - u) / u.
"""

import contextlib
import logging
import math
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import comfy.model_sampling
import comfy.samplers
import torch
from torch import Tensor
from tqdm.auto import tqdm

# The schedule.
NAME = "One Euler step"
MODEL = "Flux"
SHAPE: list[int] = []
GUIDANCE: float | None = None
WEIGHTS = [[1.0], [0.0, 1.0]]
SIGMAS = [1.0]
START_SIGMA = 1.0
END_SIGMA = 0.0
NOISE_SCALE = 1.0
REFINED = False
KIND = "linear"
NOISE_TABLE = [[1000.0, 1.0], [0.0, 0.0]]
# End of the schedule.

FLOW = KIND == "linear"
# What ComfyUI is given. It scales the noise by the first, and the result by the last.
NODE_SIGMAS = [START_SIGMA, *SIGMAS[1:], END_SIGMA]
# Tools disagree on the sigma of a timestep without signal, but all put it above this.
TERMINAL_SIGMA = 4000


def check_model(sampling: Any) -> None:
    """Raises ValueError, naming the difference, unless the model has the noise levels that the schedule is for."""
    is_flow, is_discrete = isinstance(sampling, comfy.model_sampling.CONST), hasattr(sampling, "num_timesteps")
    if is_flow != FLOW or not (is_flow or isinstance(sampling, comfy.model_sampling.EPS)):
        raise ValueError(f"This model is {'a' if is_flow else 'not a'} flow, but the schedule is for {MODEL}.")
    if FLOW:
        return
    if is_discrete != (KIND == "vp"):
        raise ValueError(f"This model has {'a' if is_discrete else 'no'} table of timesteps, but the schedule is for {MODEL}.")
    for _, expected in NOISE_TABLE[1:] if is_discrete else ():
        found = float(sampling.sigma(sampling.timestep(torch.tensor([expected]))))
        if not math.isclose(found, expected, rel_tol=2e-3) and min(found, expected) < TERMINAL_SIGMA:
            raise ValueError(f"This model's noise table has the sigma {found:.5g} where the schedule's has {expected:.5g}: "
                             f"it is for {MODEL}.")
    found, expected = float(sampling.sigma_max), NOISE_TABLE[0][1]
    if not math.isclose(found, expected, rel_tol=2e-3) and min(found, 2 * expected) < TERMINAL_SIGMA:
        raise ValueError(f"This model's noise table ends at sigma {found:.5g}, and the schedule's at {expected:.5g}: it is "
                         f"for {MODEL}.")


@contextlib.contextmanager
def override_guidance(guider: Any, cfg: float | None) -> Iterator[None]:
    """Runs the guider at `cfg`. None leaves it as it is."""
    previous = guider.cfg
    if cfg is not None:
        if cfg != GUIDANCE:
            logging.warning(f"Flowcurve: the schedule was made for a cfg of {GUIDANCE:g}, and runs at {cfg:g}.")
        if type(guider).predict_noise is not comfy.samplers.CFGGuider.predict_noise:
            logging.warning(f"Flowcurve: {type(guider).__name__} has its own guidance, so the node's cfg of {cfg:g} is not set.")
            cfg = previous
        elif cfg != 1 and guider.conds.get("negative") is None:
            raise ValueError(f"A cfg of {cfg:g} needs a negative prompt: use CFGGuider, or set this node's cfg to 1.")
        elif cfg != previous:
            logging.warning(f"Flowcurve: the node's cfg of {cfg:g} replaces the guider's {previous:g}.")
        guider.cfg = cfg
    try:
        yield
    finally:
        guider.cfg = previous


def recover_noise(model: Any, sampling: Any, x: Tensor) -> Tensor:
    """The first term of the plan, from ComfyUI's first state."""
    top_sigma = 1.0 if FLOW else NOISE_TABLE[0][1]
    if model.latent_image is None or not model.latent_image.any():
        # ComfyUI has scaled the noise, by a rule that changes at a diffusion model's largest sigma.
        at_top = not FLOW and START_SIGMA >= float(sampling.sigma_max) * (1 - 1e-5)
        return x.float() / (math.hypot(1, START_SIGMA) if at_top else START_SIGMA)
    if REFINED and START_SIGMA < top_sigma * (1 - 1e-3):
        raise ValueError("This refined schedule was trained from pure noise, so it cannot continue a latent: give an empty one.")
    # The solver continues from the state as it is.
    return x.float() / (START_SIGMA * NOISE_SCALE)


@torch.no_grad()
def sample(model: Any, x: Tensor, sigmas: Tensor, extra_args: dict, callback: Callable[[dict], None] | None = None,
           disable: bool | None = None, cfg: float | None = None) -> Tensor:
    guider = model.inner_model
    sampling = guider.inner_model.model_sampling
    check_model(sampling)
    if len(sigmas) != len(NODE_SIGMAS) or not torch.allclose(sigmas.float().cpu(), torch.tensor(NODE_SIGMAS), 1e-5, 1e-8):
        raise ValueError(f"This sampler has its own steps, {len(SIGMAS)} from sigma {START_SIGMA:.5g} to {END_SIGMA:.5g}: "
                         "connect the sigmas of its node, whole and unchanged.")
    if SHAPE and math.prod(x.shape[1:]) != math.prod(SHAPE) or len(SHAPE) == x.dim() - 1 and list(x.shape[1:]) != SHAPE:
        logging.warning(f"Flowcurve: the schedule was made for {MODEL}, but this latent has the shape {list(x.shape[1:])}.")
    terms = [recover_noise(model, sampling, x)]

    def mix_terms() -> Tensor:
        return sum((w * term for w, term in zip(WEIGHTS[len(terms) - 1], terms)), torch.zeros_like(terms[0]))

    def finish() -> Tensor:
        if END_SIGMA > 0:
            # The next sampler's state. The plan's last row has the network's own scale.
            return mix_terms() * (math.hypot(1, END_SIGMA) if KIND == "vp" else 1)
        if (mask := extra_args.get("denoise_mask")) is None:
            return mix_terms()
        # Where the mask keeps the latent, every estimate is the latent, but the weights on them need not add up to 1.
        error = WEIGHTS[-1][0] * terms[0] + (sum(WEIGHTS[-1][1:]) - 1) * model.latent_image
        return torch.where(mask == 0, model.latent_image, mix_terms() - (1 - mask) * error)

    with override_guidance(guider, cfg):
        for i, sigma in enumerate(tqdm(SIGMAS, disable=disable)):
            x = mix_terms() * (1 if FLOW else 1 + sigma)
            terms.append(model(x, x.new_full((len(x),), sigma), **extra_args).float())
            if callback is not None:
                # The last of these becomes SamplerCustom's denoised_output.
                denoised = finish() if i + 1 == len(SIGMAS) and END_SIGMA == 0 else terms[-1]
                callback({"x": x, "i": i, "sigma": sigma, "sigma_hat": sigma, "denoised": denoised})
    return finish()


class FlowcurveSampler:
    CATEGORY = "sampling/custom_sampling/samplers"
    FUNCTION = "get_sampler"
    RETURN_TYPES = ("SAMPLER", "SIGMAS")

    @classmethod
    def INPUT_TYPES(cls) -> dict:
        cfg = {"default": GUIDANCE, "min": -1000.0, "max": 1000.0, "step": 0.1, "round": False,
               "tooltip": "Replaces the guider's cfg. The default is the one that the schedule was made for."}
        return {"required": {}, "optional": {} if GUIDANCE is None else {"cfg": ("FLOAT", cfg)}}

    def get_sampler(self, cfg: float | None = GUIDANCE) -> tuple[Any, Tensor]:
        return comfy.samplers.KSAMPLER(sample, {"cfg": cfg}), torch.tensor(NODE_SIGMAS)


# Named after the schedule, so that several of these files can stand side by side.
NODE = f"FlowcurveSampler_{zlib.crc32(repr((SIGMAS, WEIGHTS)).encode()):08x}"
NODE_CLASS_MAPPINGS = {NODE: FlowcurveSampler}
NODE_DISPLAY_NAME_MAPPINGS = {NODE: f"Flowcurve: {NAME or 'schedule'} ({len(SIGMAS)} calls)"}
