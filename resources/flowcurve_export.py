#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Writes a model as a torch.export archive that Flowcurve opens. Run it in the Python that runs your model.

    python flowcurve_export.py diffusers google/ddpm-cifar10-32 --out cifar.pt
    python flowcurve_export.py diffusers FOLDER --prompt "a red fox" --prompt "a harbour" --out mine.pt
    python flowcurve_export.py lpips --out lpips.pt
    python flowcurve_export.py inception --out inception.pt

For a network of your own, import this file and call export_module, export_edm or export_torchcfm.
"""

import argparse
import contextlib
import copy
import inspect
import io
import json
import logging
import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram
from torch.export.pt2_archive import PT2ArchiveReader, PT2ArchiveWriter
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode, is_concrete_int

Card = dict[str, Any]
# Returns the arguments of a method for a batch size: the example, or with True the other inputs that check the export.
MakeInputs = Callable[[int, bool], tuple[Tensor, ...]]
PREDICTIONS = ("velocity", "reverse-velocity", "noise", "data", "v", "score")
EXAMPLE_BATCH = 2


class ExportError(ValueError):
    """The model cannot be exported as it was given. Nothing was written."""


@contextlib.contextmanager
def evaluation_mode(module: nn.Module) -> Iterator[None]:
    """Switches the module to evaluation mode and gradients off, and restores both afterwards."""
    modes = [(part, part.training) for part in module.modules()]
    fast_attention = torch.backends.mha.get_fastpath_enabled()
    try:
        module.eval()
        # nn.MultiheadAttention would take an inference operator, which has no gradient.
        torch.backends.mha.set_fastpath_enabled(False)
        with torch.no_grad():
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_attention)
        for part, training in modes:
            part.training = training


@contextlib.contextmanager
def suppress_diagnostics() -> Iterator[None]:
    """torch.export prints pages of graphs and warnings about what check_program finds anyway."""
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(previous_level)


def first_weight(module: nn.Module) -> Tensor:
    """Stands for the module's device and type."""
    return next((w for w in (*module.parameters(), *module.buffers()) if w.is_floating_point()), torch.empty(0))


def check_program(original: nn.Module, program: ExportedProgram, inputs: tuple[Tensor, ...]) -> None:
    """Raises ExportError unless the program returns the original's values on inputs other than the example."""
    tolerance = max(1e-4, 8 * torch.finfo(first_weight(original).dtype).eps)
    expected = original(*(tensor.clone() for tensor in inputs))
    if not expected.isfinite().all():
        raise ExportError("the original network returns NaN or infinity")
    found = program.module()(*inputs)
    if found.shape != expected.shape or not (found - expected).norm() <= tolerance * expected.norm():
        raise ExportError("the exported network returns other values than the original. Take out random layers, and "
                          "whatever keeps values from one call to the next")


@suppress_diagnostics()
def export_program(module: nn.Module, make_inputs: MakeInputs, dynamic_dims: Sequence[int] = (0,)) -> ExportedProgram:
    """Exports the module with these dimensions of each input dynamic, as far as its code allows."""
    example = make_inputs(EXAMPLE_BATCH, False)
    shapes = torch.export.ShapesCollection()
    for tensor in example:
        shapes[tensor] = dict.fromkeys(dynamic_dims, Dim.AUTO)
    try:
        try:
            program = torch.export.export(module, example, dynamic_shapes=shapes)
        except GuardOnDataDependentSymNode:
            # For an `if` or an `assert` on a tensor's value. This takes the example's branch, and asserts it in the graph.
            program = torch.export.draft_export(module, example, dynamic_shapes=shapes)
        check_program(module, program, make_inputs(EXAMPLE_BATCH if has_fixed_batch(program) else EXAMPLE_BATCH + 1, True))
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        advice = ". Write an `if` on a tensor's value with torch.where or torch.cond" if "assertion failed" in cause else ""
        raise ExportError(f"torch.export fails on the network: {cause}{advice}") from error
    # torch.export.save would pickle the example, and store the paths of the source files.
    program.example_inputs = None
    for graph_module in program.graph_module.modules():
        for node in graph_module.graph.nodes if isinstance(graph_module, torch.fx.GraphModule) else ():
            node.meta.pop("stack_trace", None)
    return program


def has_fixed_batch(program: ExportedProgram) -> bool:
    first_input = next(node for node in program.graph.nodes if node.name == program.graph_signature.user_inputs[0])
    return is_concrete_int(first_input.meta["val"].shape[0])


def copy_program(source: Path, name: str, writer: PT2ArchiveWriter) -> None:
    """Copies the program of one archive into another, where it is called `name`."""
    with PT2ArchiveReader(str(source)) as reader:
        writer.write_bytes(f"models/{name}.json", reader.read_bytes("models/model.json"))
        writer.write_bytes(f"data/sample_inputs/{name}.pt", reader.read_bytes("data/sample_inputs/model.pt"))
        for kind in ("weights", "constants"):
            config = json.loads(reader.read_string(f"data/{kind}/model_{kind}_config.json"))
            for storage in sorted({payload["path_name"] for payload in config["config"].values()}):
                writer.write_bytes(f"data/{kind}/{storage}_{name}", reader.read_bytes(f"data/{kind}/{storage}"))
            for payload in config["config"].values():
                payload["path_name"] += f"_{name}"
            writer.write_string(f"data/{kind}/{name}_{kind}_config.json", json.dumps(config))


def save_programs(programs: dict[str, ExportedProgram], out: str | Path, card: Card | None = None) -> None:
    """Replaces `out` in one step by an archive of the named programs. torch.export.save writes only one to a file."""
    out = Path(out).resolve()
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".flowcurve-") as directory:
        single, merged = Path(directory, "single.pt2"), Path(directory, "model.pt2")
        with PT2ArchiveWriter(str(merged)) as writer:
            for name, program in programs.items():
                torch.export.save(program, single)
                copy_program(single, name, writer)
            if card is not None:
                writer.write_string("extra/flowcurve.json", json.dumps(card))
        os.replace(merged, out)


class Adapter(nn.Module):
    """Flowcurve's forward(x, t) or forward(x, t, label), in float32 on the outside."""

    def __init__(self, network: nn.Module, call: Callable[..., Tensor], integer_time: bool):
        super().__init__()
        self.network, self.call, self.integer_time = network, call, integer_time
        self.dtype = first_weight(network).dtype

    def forward(self, x: Tensor, t: Tensor, label: Tensor | None = None) -> Tensor:
        t = t.float().round().long() if self.integer_time else t.float()
        output = self.call(self.network, x.to(self.dtype), t, *([] if label is None else [label]))
        if not isinstance(output, Tensor) or output.shape != x.shape:
            found = [int(size) for size in output.shape] if isinstance(output, Tensor) else f"a {type(output).__name__}"
            raise ExportError(f"the network must return a tensor of its input's shape, not {found}; adapt it with call=")
        return output.float()


class DecoderAdapter(nn.Module):
    """Flowcurve's decode(x), in float32 on the outside."""

    def __init__(self, decoder: nn.Module):
        super().__init__()
        self.decoder, self.dtype = decoder, first_weight(decoder).dtype

    def forward(self, x: Tensor) -> Tensor:
        return self.decoder(x.to(self.dtype)).float()


def time_range(card: Card) -> tuple[float, float]:
    """The t at noise and the t at data."""
    path = card["path"]
    if "time" in card:
        return card["time"]["noise"], card["time"]["data"]
    if path["kind"] == "edm":
        return path["sigma_max"], path["sigma_min"]
    if path["kind"] == "vp":
        return (path["steps"] if isinstance(path["betas"], str) else len(path["betas"])) - 1, 0
    return 0, 1


def export_module(network: nn.Module, out: str | Path, *, shape: Sequence[int], predicts: str, path: Card | None = None,
                  call: Callable[..., Tensor] | None = None, decoder: nn.Module | None = None, **card_keys: Any) -> Card:
    """Exports any network, and returns its card.

    shape is that of one sample; predicts and path (linear by default) are as in a card, and so are the further keywords,
    such as time, labels, null_label and view. With labels, the network takes (x, t, label), else (x, t). For another
    signature give call, as in call=lambda network, x, t: network(t, x). decoder turns latents into images.
    """
    if predicts not in PREDICTIONS:
        raise ExportError(f"predicts is {predicts!r}, but must be one of {', '.join(PREDICTIONS)}")
    card: Card = {"format": 1, "name": Path(out).stem, "shape": [int(size) for size in shape], "predicts": predicts,
                  "path": path or {"kind": "linear"}} | {key: value for key, value in card_keys.items() if value is not None}
    noise_time, data_time = time_range(card)
    device = first_weight(network).device
    generator = torch.Generator().manual_seed(0)

    def make_inputs(batch: int, other: bool) -> tuple[Tensor, ...]:
        x = torch.randn(batch, *shape, generator=generator).to(device)
        t = noise_time + (data_time - noise_time) * torch.linspace(*((0.95, 0.05) if other else (0.3, 0.6)), batch)
        labels = [((torch.arange(batch) + other) % len(card["labels"])).to(device)] if card.get("labels") else []
        return x, t.to(device), *labels

    adapter = Adapter(network, call or (lambda network, *inputs: network(*inputs)), card.get("time", {}).get("integer", False))
    with evaluation_mode(adapter):
        programs = {"model": export_program(adapter, make_inputs)}
    if decoder is not None:
        with evaluation_mode(decoder):
            programs["decode"] = export_program(DecoderAdapter(decoder), lambda *options: make_inputs(*options)[:1])
    if has_fixed_batch(programs["model"]):
        card["batch"] = EXAMPLE_BATCH
    save_programs(programs, out, card)
    return card


def numbered(count: int | None) -> list[str] | None:
    return [f"Class {index}" for index in range(count)] if count else None


def export_edm(network: Any, out: str | Path, **card_keys: Any) -> Card:
    """Exports a preconditioned network in the style of Karras et al. (2022): network(x, sigma, one_hot_labels)."""
    classes = network.label_dim

    def call(network: Any, x: Tensor, sigma: Tensor, label: Tensor | None = None) -> Tensor:
        # The index after the last class gives all zeros, which is these networks' "no label".
        one_hot = None if label is None else nn.functional.one_hot(label, classes + 1)[:, :classes].float()
        return network(x, sigma, one_hot)

    limits = {"sigma_min": max(float(network.sigma_min), 0.002), "sigma_max": min(float(network.sigma_max), 80.0)}
    usual: Card = {"shape": [network.img_channels, network.img_resolution, network.img_resolution], "predicts": "data",
                   "path": {"kind": "edm", **limits}, "labels": numbered(classes), "null_label": classes or None}
    return export_module(network, out, call=call, **(usual | card_keys))


def export_torchcfm(network: Any, out: str | Path, *, shape: Sequence[int], **card_keys: Any) -> Card:
    """Exports a flow in the style of TorchCFM: network(t, x) or network(t, x, label), with t = 0 at noise."""
    card_keys.setdefault("labels", numbered(getattr(network, "num_classes", None)))
    return export_module(network, out, shape=shape, predicts="velocity",
                         call=lambda network, x, t, *label: network(t, x, *label), **card_keys)


def scheduler_card(scheduler: Any) -> Card:
    """The keys predicts, path and time, from a diffusers scheduler."""
    # That of an exported schedule stands in for the pipeline's own.
    scheduler = getattr(scheduler, "original", None) or scheduler
    config, kind = scheduler.config, type(scheduler).__name__
    if kind.startswith(("LCM", "TCD", "FlowMatchLCM")):
        raise ExportError(f"{kind} is for consistency models, which predict the end of a trajectory and follow no ODE")
    if (kind.startswith("FlowMatch") or config.get("use_flow_sigmas")) and not config.get("invert_sigmas"):
        return {"predicts": "reverse-velocity", "time": {"noise": config.num_train_timesteps, "data": 0}}
    predicts = {"epsilon": "noise", "v_prediction": "v", "sample": "data"}.get(config.get("prediction_type", "epsilon"))
    if predicts is None or not hasattr(scheduler, "alphas_cumprod") or config.get("timestep_type") == "continuous":
        raise ExportError(f"no card describes this {kind}; export the network with export_module")
    # Some schedulers rescale this table and leave their betas as they were.
    signal = scheduler.alphas_cumprod.double().cpu()
    betas = 1 - signal / torch.cat([signal.new_ones(1), signal[:-1]])
    name = {"linear": "linear", "scaled_linear": "scaled_linear", "squaredcos_cap_v2": "cosine"}.get(config.get("beta_schedule"))
    is_named = name and config.get("trained_betas") is None and not config.get("rescale_betas_zero_snr")
    if not is_named or not hasattr(scheduler, "betas") or not torch.allclose(betas, scheduler.betas.double().cpu(), 0, 1e-6):
        return {"predicts": predicts, "path": {"kind": "vp", "betas": betas.nan_to_num(1).tolist()}}
    return {"predicts": predicts, "path": {"kind": "vp", "betas": name, "beta_start": config.beta_start,
                                           "beta_end": config.beta_end, "steps": config.num_train_timesteps}}


class LatentDecoder(nn.Module):
    def __init__(self, vae: Any):
        super().__init__()
        # In float32, because SDXL's decoder overflows in half precision.
        self.vae = copy.deepcopy(vae).float()
        self.vae.encoder = None
        config = vae.config
        scale = torch.tensor(config.get("latents_std") or 1.0) / config.scaling_factor
        shift = torch.tensor(config.get("latents_mean") or config.get("shift_factor") or 0.0)
        self.register_buffer("scale", scale.view(-1, 1, 1).to(vae.device))
        self.register_buffer("shift", shift.view(-1, 1, 1).to(vae.device))

    def forward(self, latents: Tensor) -> Tensor:
        return self.vae.decode(latents * self.scale + self.shift, return_dict=False)[0]


def first_call(pipe: Any, network: nn.Module, **options: Any) -> tuple[Tensor, dict[str, Tensor]]:
    """The latents and the conditioning that the pipeline hands to its network, which is stopped before it runs."""

    class Reached(Exception):
        pass

    def stop(network: nn.Module, args: tuple, kwargs: dict) -> None:
        raise Reached(args, kwargs)

    # A pipeline may swap these for a call, as PAG's does, and has no chance to swap them back.
    processors = [(part, part.processor) for part in network.modules() if hasattr(part, "processor")]
    with network.register_forward_pre_hook(stop, with_kwargs=True):
        try:
            pipe(**{key: value for key, value in options.items() if value is not None})
        except Reached as reached:
            args, kwargs = reached.args
        finally:
            for part, processor in processors:
                part.set_processor(processor)
    latents = args[0] if args else kwargs.pop("hidden_states")
    kwargs |= kwargs.pop("added_cond_kwargs", None) or {}
    return latents, {name: value for name, value in kwargs.items() if isinstance(value, Tensor) and name != "timestep"}


class Prompted(nn.Module):
    """A text-to-image network with its prompts' embeddings, one row for each label."""

    SHARED = ("txt_ids", "img_ids")
    ADDED = ("text_embeds", "time_ids")

    def __init__(self, network: nn.Module, calls: list[dict[str, Tensor]], guided: bool):
        super().__init__()
        self.network, self.names = network, list(calls[0])
        for name in self.names:
            # A guided pipeline puts the negative prompt's row before the prompt's. It becomes the last label.
            rows = [call[name][-1:] for call in calls] + ([calls[0][name][:1]] if guided else [])
            self.register_buffer(name, calls[0][name] if name in self.SHARED else torch.cat(rows))

    def forward(self, x: Tensor, t: Tensor, label: Tensor) -> Tensor:
        inputs = {name: getattr(self, name) if name in self.SHARED else getattr(self, name)[label] for name in self.names}
        if added := {name: inputs.pop(name) for name in self.ADDED if name in inputs}:
            inputs["added_cond_kwargs"] = added
        return self.network(x, timestep=t, return_dict=False, **inputs)[0]


def call_flux(network: nn.Module, x: Tensor, t: Tensor, label: Tensor) -> Tensor:
    """Flux takes its latents as a sequence of 2 × 2 patches, and its time divided by 1000."""
    patches = nn.functional.pixel_unshuffle(x, 2)
    output = network(patches.flatten(2).transpose(1, 2), (t / 1000).to(x.dtype), label)
    return nn.functional.pixel_shuffle(output.transpose(1, 2).reshape_as(patches), 2)


def call_with_classes(network: Any, x: Tensor, t: Tensor, label: Tensor | None = None) -> Tensor:
    """A learned variance comes in further channels, which a deterministic sampler does not use."""
    return network(x, timestep=t, class_labels=label, return_dict=False)[0][:, : network.config.in_channels]


def get_default_guidance(pipe: Any) -> float | None:
    parameter = inspect.signature(pipe.__call__).parameters.get("guidance_scale")
    return None if parameter is None else parameter.default


def export_pipeline(pipe: Any, out: str | Path, *, prompts: Sequence[str] = (), negative_prompt: str | None = None,
                    height: int | None = None, width: int | None = None, guidance: float | None = None) -> Card:
    """Exports a loaded diffusers pipeline: a DDPM U-Net, DiT, Stable Diffusion, SDXL, SD3 or Flux.

    The prompts become the labels, and the negative prompt the null label. guidance is only for networks that take it as
    an input, such as Flux's. The card records the pipeline's default classifier-free guidance, which Flowcurve can change.
    """
    network: Any = getattr(pipe, "unet", None) or getattr(pipe, "transformer", None)
    kind = type(network).__name__
    takes_text = kind in ("UNet2DConditionModel", "SD3Transformer2DModel", "FluxTransformer2DModel")
    if not takes_text and kind not in ("UNet2DModel", "DiTTransformer2DModel") or hasattr(pipe, "vqvae"):
        raise ExportError(f"a {type(pipe).__name__} is none of DDPM, DiT, Stable Diffusion, SDXL, SD3 and Flux; "
                          "export its network with export_module")
    if hasattr(pipe, "pag_applied_layers"):
        raise ExportError(f"a {type(pipe).__name__} adds perturbed-attention guidance, which no card describes; export the "
                          "pipeline that it is based on")
    if network.config.get("time_cond_proj_dim") is not None:
        raise ExportError("this U-Net is distilled as a latent consistency model (time_cond_proj_dim), and follows no ODE")
    if takes_text and not prompts:
        raise ExportError("this pipeline takes text: give at least one prompt, like those that you will use it for")
    if not takes_text and (prompts or negative_prompt or height or width or guidance):
        raise ExportError("this pipeline takes no prompt, size or guidance")
    card: Card = scheduler_card(pipe.scheduler) | {"view": "image"}
    decoder = LatentDecoder(pipe.vae) if hasattr(pipe, "vae") else None

    if not takes_text:
        config = network.config
        size = [config.sample_size] * 2 if isinstance(config.sample_size, int) else config.sample_size
        names = {int(index): name for index, name in (pipe.config.get("id2label") or {}).items()}
        names |= {index: name for name, index in reversed(getattr(pipe, "labels", {}).items()) if index not in names}
        labels = numbered(config.get("num_embeds_ada_norm") or config.get("num_class_embeds")) or []
        return export_module(network, out, shape=[config.in_channels, *size], call=call_with_classes, decoder=decoder,
                             labels=[names.get(index, name) for index, name in enumerate(labels)] or None,
                             null_label=config.get("num_embeds_ada_norm"), guidance=get_default_guidance(pipe), **card)

    labels = [prompts] if isinstance(prompts, str) else list(prompts)
    options = {"negative_prompt": negative_prompt, "height": height, "width": width, "guidance_scale": guidance}
    with evaluation_mode(network):
        calls = [first_call(pipe, network, prompt=prompt, **options) for prompt in labels]
    latents, conditioning = calls[0]
    guided, flux = len(latents) == 2, kind == "FluxTransformer2DModel"
    if guidance is not None and "guidance" not in conditioning:
        raise ExportError("this network takes no guidance as an input; choose classifier-free guidance in Flowcurve")
    if negative_prompt and not guided:
        raise ExportError("this pipeline makes no use of a negative prompt")
    if guided:
        card["guidance"] = get_default_guidance(pipe)
    if "guidance" in conditioning:
        card["embedded_guidance"] = get_default_guidance(pipe) if guidance is None else guidance
    shape = list(latents.shape[1:])
    if flux:
        shape = [shape[1] // 4, *(2 * (int(last) + 1) for last in conditioning["img_ids"][-1, 1:])]
    return export_module(Prompted(network, [call[1] for call in calls], guided), out, shape=shape, decoder=decoder,
                         call=call_flux if flux else None, labels=labels, null_label=len(labels) if guided else None, **card)


def to_rgb(x: Tensor) -> Tensor:
    """Repeats a single channel. Unlike expand, this leaves the number of channels dynamic in an exported graph."""
    return x.index_select(1, torch.arange(3, device=x.device) % x.size(1))


class LpipsVectors(nn.Module):
    """Images in [-1, 1] to vectors whose squared distance is LPIPS (Zhang et al., 2018)."""

    def __init__(self, lpips: Any):
        super().__init__()
        self.lpips = lpips

    def forward(self, x: Tensor) -> Tensor:
        parts = []
        for features, linear in zip(self.lpips.net(self.lpips.scaling_layer(to_rgb(x))), self.lpips.lins):
            # With the small term under the root, the gradient stays finite where all features are zero.
            unit = features / (features.square().sum(1, keepdim=True) + 1e-20).sqrt()
            weighted = (unit * linear.model[-1].weight.sqrt()).flatten(2)
            parts.append(weighted.flatten(1) / weighted.size(2) ** 0.5)
        return torch.cat(parts, 1)


class InceptionFeatures(nn.Module):
    """Images in [-1, 1] to the 2048 features of FID."""

    def __init__(self, inception: nn.Module):
        super().__init__()
        self.inception = inception

    def forward(self, x: Tensor) -> Tensor:
        return self.inception(to_rgb(x.clamp(-1, 1)))[0].flatten(1)


def make_images(batch: int, other: bool) -> tuple[Tensor, ...]:
    shape = (batch, 1, 72, 80) if other else (batch, 3, 96, 88)
    return (torch.linspace(0, 999, math.prod(shape)).square().sin().view(shape),)


def export_image_network(network: nn.Module, out: str | Path) -> None:
    """Exports a distance or a feature network, for images of any size with one or three channels."""
    with evaluation_mode(network):
        save_programs({"model": export_program(network, make_images, dynamic_dims=range(4))}, out)


def export_lpips(out: str | Path, net: str = "vgg") -> None:
    """Exports LPIPS, from the lpips package, as a distance file."""
    import lpips

    # The package's own layers are in a format that PyTorch 2.16 loads only with weights_only=False, which it omits.
    network = lpips.LPIPS(net=net, pretrained=False, verbose=False)
    layers = torch.load(Path(lpips.__file__).parent / f"weights/v0.1/{net}.pth", map_location="cpu", weights_only=False)
    network.load_state_dict(layers, strict=False)
    export_image_network(LpipsVectors(network), out)


def export_inception(out: str | Path) -> None:
    """Exports the Inception features of FID, from the pytorch-fid package."""
    from pytorch_fid.inception import InceptionV3

    export_image_network(InceptionFeatures(InceptionV3(normalize_input=False)), out)


def run(arguments: argparse.Namespace) -> str:
    if arguments.out.is_dir() or not os.access(arguments.out.resolve().parent, os.W_OK):
        raise ExportError(f"{arguments.out} cannot be written")
    if arguments.kind == "lpips":
        export_lpips(arguments.out, arguments.net)
        return "a distance file"
    if arguments.kind == "inception":
        export_inception(arguments.out)
        return "a features file"
    from diffusers import DiffusionPipeline

    pipe = DiffusionPipeline.from_pretrained(arguments.pipeline, torch_dtype=getattr(torch, arguments.dtype))
    pipe.set_progress_bar_config(disable=True)
    card = export_pipeline(pipe.to(arguments.device), arguments.out, prompts=arguments.prompt, height=arguments.height,
                           width=arguments.width, negative_prompt=arguments.negative_prompt, guidance=arguments.guidance)
    return f"shape {card['shape']}, predicts {card['predicts']}, {len(card.get('labels', []))} labels"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    kinds = parser.add_subparsers(dest="kind", required=True)
    pipeline = kinds.add_parser("diffusers", help="a diffusers pipeline")
    pipeline.add_argument("pipeline", help="its name on the hub, or its folder")
    pipeline.add_argument("--prompt", action="append", default=[], help="becomes a label; give several")
    pipeline.add_argument("--negative-prompt", help="becomes the null label")
    pipeline.add_argument("--height", type=int, help="in pixels")
    pipeline.add_argument("--width", type=int, help="in pixels")
    pipeline.add_argument("--guidance", type=float, help="for a network that takes it as an input, such as Flux")
    pipeline.add_argument("--device", default="cpu", help="where to export; the file runs anywhere")
    pipeline.add_argument("--dtype", default="float32", choices=["float32", "float16", "bfloat16"])
    kinds.add_parser("lpips", help="LPIPS as a distance").add_argument("--net", default="vgg", choices=["vgg", "alex", "squeeze"])
    kinds.add_parser("inception", help="the features of FID")
    for kind in kinds.choices.values():
        kind.add_argument("--out", type=Path, required=True, help="the file to write, under any name")
    arguments = parser.parse_args(argv)
    try:
        print(f"Wrote {arguments.out}: {run(arguments)}. It matches the original on inputs other than the example.")
    except ModuleNotFoundError as error:
        print(f"{parser.prog}: needs a package that this Python lacks: pip install {error.name}", file=sys.stderr)
        return 2
    except (ValueError, OSError) as error:
        print(f"{parser.prog}: {getattr(arguments, 'pipeline', arguments.kind)}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
