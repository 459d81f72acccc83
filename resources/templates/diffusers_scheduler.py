# SPDX-License-Identifier: MIT
"""A sampling schedule from Flowcurve, for a diffusers pipeline: call attach(pipe), then the pipeline as usual.

The schedule fixes the steps, whatever num_inference_steps says, and sets the guidance unless the call does.
detach(pipe) restores the pipeline.
Row k of WEIGHTS mixes the noise and the network's outputs so far into its input at TIMES[k]; the last row is the sample.
"""

import contextlib
import functools
import inspect
import math
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from diffusers import DiffusionPipeline
from diffusers.configuration_utils import ConfigMixin, register_to_config
from diffusers.schedulers.scheduling_utils import SchedulerMixin, SchedulerOutput
from torch import Tensor

# The schedule.
NAME = "One Euler step"
MODEL = "Flux"
SHAPE: list[int] = []
GUIDANCE: float | None = None
WEIGHTS = [[1.0], [1.0, -1.0]]
TIMES = [1000.0]
SIGMAS = [1.0, 0.0]
EMBEDDED_GUIDANCE: float | None = None
PREDICTS = "reverse-velocity"
KIND = "linear"
NOISE_TABLE = [[1000.0, 1.0], [0.0, 0.0]]
# End of the schedule.

FIRST_SCALE = WEIGHTS[0][0]
NETWORKS = ("unet", "transformer", "transformer_2")
# Arguments of a pipeline's call that choose other steps.
STEP_ARGUMENTS = ("timesteps", "sigmas", "denoising_start", "denoising_end")
# Schedulers disagree on the sigma of a timestep without signal, but all put it above this.
TERMINAL_SIGMA = 4000


class FlowcurveScheduler(SchedulerMixin, ConfigMixin):
    """Keeps its own state in float32, and hands the pipeline a copy in the pipeline's type."""

    order = 1
    init_noise_sigma = 1.0
    original: Any = None  # The pipeline's own scheduler, whose configuration this one shows and saves.
    in_attached_call = False

    @register_to_config
    def __init__(self, num_train_timesteps: int = 1000) -> None:
        self._reset(None)

    @property
    def config(self) -> Any:
        return super().config if self.original is None else self.original.config

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        if self.original is None:
            raise ValueError("This scheduler cannot be saved in place of a pipeline's own: use attach(pipe).")
        self.original.save_pretrained(*args, **kwargs)

    # Several pipelines always pass their own sigmas, timesteps or mu, which do not apply.
    def set_timesteps(self, num_inference_steps: int | None = None, device: Any = None, sigmas: Any = None,
                      timesteps: Any = None, mu: float | None = None) -> None:
        callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(inspect.currentframe()))
        if not self.in_attached_call and any(isinstance(caller, DiffusionPipeline) for caller in callers):
            raise ValueError("This pipeline's noise table and guidance were not checked against the schedule's: give it "
                             "back its own scheduler, and use attach(pipe).")
        self._reset(device)

    def _reset(self, device: Any) -> None:
        self.timesteps, self.sigmas = torch.tensor(TIMES, device=device), torch.tensor(SIGMAS, device=device)
        self.num_inference_steps = len(TIMES)
        self.step_index = 0
        self._terms: list[Tensor] = []
        self._unscaled: Tensor | None = None
        self._scaled: Tensor | None = None
        self._scaled_value_count: int | None = None  # Of one sample of the input that the network's hook scaled.

    def set_begin_index(self, begin_index: int = 0) -> None:
        if begin_index != 0:
            self.add_noise()

    def add_noise(self, *unused: Any) -> None:
        raise ValueError("This schedule runs from noise only, so it does not serve image-to-image pipelines.")

    scale_noise = add_noise

    def scale_model_input(self, sample: Tensor, timestep: Any = None) -> Tensor:
        if self.step_index > 0:
            return sample
        self._unscaled, self._scaled = sample, FIRST_SCALE * sample
        return self._scaled

    def scale_network_input(self, network: torch.nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
        """A forward hook for pipelines that never call scale_model_input, such as DDPM's and those of flows."""
        if self.step_index > 0 or self._scaled is not None:
            return args, kwargs
        name = next(iter(inspect.signature(network.forward).parameters))
        latents = args[0] if args else kwargs[name]
        self._scaled_value_count = latents[0].numel()
        scaled = [FIRST_SCALE * item for item in latents] if isinstance(latents, list) else FIRST_SCALE * latents
        return ((scaled, *args[1:]), kwargs) if args else (args, kwargs | {name: scaled})

    def step(self, model_output: Tensor, timestep: Any, sample: Tensor, generator: Any = None,
             return_dict: bool = True, **unused: Any) -> SchedulerOutput | tuple[Tensor]:
        if self.step_index == 0:
            self._start(sample)
        elif sample is not self._latents and not torch.allclose(sample, self._latents.to(sample), 0, 0, equal_nan=True):
            raise ValueError("The latents were changed between steps, as by inpainting, which this schedule cannot follow.")
        # A network that also predicts its variance returns that in further channels.
        self._terms.append(model_output[:, : sample.shape[1]].to(torch.float32, copy=True))
        self.step_index += 1
        state = sum((w * term for w, term in zip(WEIGHTS[self.step_index], self._terms)), torch.zeros_like(self._terms[0]))
        self._latents: Tensor = state.to(sample.dtype)
        return SchedulerOutput(prev_sample=self._latents) if return_dict else (self._latents,)

    def _start(self, sample: Tensor) -> None:
        if self._scaled is None and self._scaled_value_count != sample[0].numel() and abs(FIRST_SCALE - 1) > 1e-6:
            raise ValueError(f"The schedule scales the first noise by {FIRST_SCALE:.6g}, which this pipeline gives no way to do.")
        # Some pipelines pack their latents into a sequence, where only the number of values can be compared.
        shape = list(sample.shape[1:])
        if SHAPE and (shape != SHAPE if len(shape) == len(SHAPE) else math.prod(shape) != math.prod(SHAPE)):
            warnings.warn(f"The schedule was made for {MODEL}, but these latents have the shape {shape}.", stacklevel=2)
        # The DiT pipeline passes the scaled input on to step; the others pass the noise.
        noise = self._unscaled if sample is self._scaled and self._unscaled is not None else sample
        self._terms = [noise.float()]


def read_noise_schedule(scheduler: Any) -> tuple[str, str, Tensor]:
    """The kind of path, what the network predicts, and the sigma of each timestep."""
    config, name = scheduler.config, type(scheduler).__name__
    if name.startswith(("LCM", "TCD", "FlowMatchLCM")) or config.get("timestep_type") == "continuous":
        raise ValueError(f"This pipeline's {name} is for another kind of network than {MODEL}.")
    if name.startswith("FlowMatch") or config.get("use_flow_sigmas"):
        sigmas = torch.linspace(0, 1, config.num_train_timesteps + 1, dtype=torch.float64)
        return ("linear", "velocity", 1 - sigmas) if config.get("invert_sigmas") else ("linear", "reverse-velocity", sigmas)
    if not hasattr(scheduler, "alphas_cumprod"):
        raise ValueError(f"This pipeline's {name} has neither a flow's noise table nor one of betas, unlike {MODEL}.")
    predicts = {"epsilon": "noise", "v_prediction": "v", "sample": "data"}.get(config.get("prediction_type", "epsilon"))
    return "vp", predicts or config.prediction_type, (1 / scheduler.alphas_cumprod.double().cpu() - 1).sqrt()


def check_scheduler(scheduler: Any) -> None:
    """Raises ValueError, naming the difference, unless the scheduler's model is of the kind that the schedule is for."""
    kind, predicts, sigmas = read_noise_schedule(scheduler)
    if (kind, predicts) != (KIND, PREDICTS):
        raise ValueError(f"This pipeline's network predicts {predicts} on a {kind} path, but the schedule is for {MODEL}.")
    for time, expected in NOISE_TABLE:
        if not -1e-6 <= time <= len(sigmas) - 1 + 1e-6:
            raise ValueError(f"This pipeline's timesteps end at {len(sigmas) - 1}, but the schedule's reach {time:g}: it is "
                             f"for {MODEL}.")
        below = min(int(time), len(sigmas) - 2)
        low, high = sigmas[below : below + 2].clamp(max=1e30).tolist()
        found = low + (high - low) * (time - below) if kind == "linear" else low * (high / low) ** (time - below)
        if not math.isclose(found, expected, rel_tol=5e-3, abs_tol=1e-5) and min(found, expected) < TERMINAL_SIGMA:
            raise ValueError(f"At timestep {time:g} this pipeline's noise table has the sigma {found:.5g}, but the "
                             f"schedule's has {expected:.5g}: it is for {MODEL}.")


def get_guidance_arguments(pipe: Any, parameters: Any) -> dict[str, float]:
    """The arguments of the pipeline's call that give the guidance which the schedule was made for."""
    networks = [network for name in NETWORKS if (network := getattr(pipe, name, None)) is not None]
    is_embedded = any(network.config.get("guidance_embeds") or network.config.get("time_cond_proj_dim") for network in networks)
    arguments = {"guidance_scale": EMBEDDED_GUIDANCE} if is_embedded and EMBEDDED_GUIDANCE is not None else {}
    if GUIDANCE is None:
        return arguments
    name = "true_cfg_scale" if "true_cfg_scale" in parameters or is_embedded else "guidance_scale"
    # These pipelines add scale * (conditional - unconditional) to the conditional prediction.
    offset = 1 if any(base.__name__.startswith(("ZImage", "Krea2")) for base in type(pipe).__mro__) else 0
    if name in parameters and GUIDANCE >= 1:
        arguments[name] = GUIDANCE - offset
    elif GUIDANCE != 1:
        raise ValueError(f"The schedule was made for a classifier-free guidance of {GUIDANCE:g}, which this pipeline lacks.")
    return arguments


def prepare_call(pipe: Any, call: inspect.BoundArguments) -> None:
    """Checks the arguments of a call, and fills in the schedule's own."""
    for name in STEP_ARGUMENTS:
        if call.arguments.get(name) is not None:
            raise ValueError(f"This schedule fixes all its steps, so it cannot follow {name}={call.arguments[name]}.")
    for name, scale in get_guidance_arguments(pipe, call.signature.parameters).items():
        if call.arguments.get(name) is None:
            call.arguments[name] = scale
        elif call.arguments[name] != scale:
            warnings.warn(f"The schedule was made for {name}={scale:g}, and runs at {call.arguments[name]}.", stacklevel=3)
    if "num_inference_steps" in call.signature.parameters:
        call.arguments["num_inference_steps"] = len(TIMES)


@contextlib.contextmanager
def run_attached(pipe: Any, scheduler: FlowcurveScheduler) -> Iterator[None]:
    """Hooks the pipeline's networks for one call, and checks that the call takes every step."""
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(setattr, scheduler, "in_attached_call", False)
        scheduler.in_attached_call = True
        for network in {getattr(pipe, name, None) for name in NETWORKS}:
            if network is not None and abs(FIRST_SCALE - 1) > 1e-6:
                cleanup.enter_context(network.register_forward_pre_hook(scheduler.scale_network_input, with_kwargs=True))
        yield
    if scheduler.step_index != len(TIMES) and not getattr(pipe, "interrupt", False):
        raise ValueError(f"This pipeline took {scheduler.step_index} of the schedule's {len(TIMES)} steps.")


def attach(pipe: Any) -> FlowcurveScheduler:
    """Gives the pipeline this schedule, until detach(pipe) or another scheduler. A refusal leaves it as it was."""
    original = getattr(pipe.scheduler, "original", None) or pipe.scheduler
    base = getattr(type(pipe), "flowcurve_base", type(pipe))
    signature = inspect.signature(base.__call__)
    check_scheduler(original)
    get_guidance_arguments(pipe, signature.parameters)
    scheduler = FlowcurveScheduler()
    scheduler.original = original

    @functools.wraps(base.__call__)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self.scheduler is not scheduler:
            return base.__call__(self, *args, **kwargs)
        bound = signature.bind(self, *args, **kwargs)
        prepare_call(self, bound)
        with run_attached(self, scheduler):
            return base.__call__(*bound.args, **bound.kwargs)

    # Python looks for __call__ on the class. This one has the same name, so the pipeline saves as before.
    pipe.__class__ = type(base.__name__, (base,), {"__call__": call, "__module__": base.__module__, "flowcurve_base": base})
    # Assignment would also enter this scheduler's class in the pipeline's configuration.
    vars(pipe)["scheduler"] = scheduler
    return scheduler


def detach(pipe: Any) -> None:
    """Restores the pipeline's own scheduler and class."""
    pipe.__class__ = getattr(type(pipe), "flowcurve_base", type(pipe))
    vars(pipe)["scheduler"] = getattr(pipe.scheduler, "original", None) or pipe.scheduler
