"""The exported node, in the host of comfy_hosts.py."""

import json
import re

import comfy_hosts
import flowcurve_export
import pytest
import torch
from conftest import CURVED, assert_same
from torch import nn

NOISE = torch.randn(3, 2, 4, 4, generator=torch.Generator().manual_seed(0))
EMPTY = torch.zeros_like(NOISE)
TABLE = comfy_hosts.make_sigma_table(0.012)
CARDS = {True: {"predicts": "reverse-velocity", "time": {"noise": 1000, "data": 0}},
         False: {"predicts": "noise", "path": {"kind": "vp", "betas": "scaled_linear", "beta_start": 0.00085, "beta_end": 0.012,
                                               "steps": 1000}}}


class Network(nn.Module):
    def forward(self, x, t, label):
        return x * (t / 1000).view(-1, 1, 1, 1) + 0.2 * torch.sin(x.flip(3) + label.view(-1, 1, 1, 1))


def denoise_flow(x, sigma, is_positive):
    return x - comfy_hosts.broadcast(sigma, x) * Network()(x, 1000 * sigma, ~is_positive)


def denoise_discrete(x, sigma, is_positive):
    timestep, sigma = (sigma.log()[:, None] - TABLE.log()).abs().argmin(1), comfy_hosts.broadcast(sigma, x)
    return x - sigma * Network()(x / (1 + sigma**2).sqrt(), timestep.float(), ~is_positive)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    files = {is_flow: tmp_path_factory.mktemp("comfy") / "model.pt" for is_flow in CARDS}
    for is_flow, file in files.items():
        flowcurve_export.export_module(Network(), file, shape=NOISE.shape[1:], labels=["a"], null_label=1, **CARDS[is_flow])
    return files


@pytest.fixture
def export_node(comfy, flowcurve):
    def export(preset, *options, **inputs):
        (node,) = flowcurve.code("comfyui", preset, *options)["NODE_CLASS_MAPPINGS"].values()
        return getattr(node(), node.FUNCTION)(**inputs)

    return export


@pytest.fixture
def run(comfy):
    def run_sampler(is_flow, sampler, sigmas, noise=NOISE, latent=EMPTY, **options):
        return comfy.run(denoise_flow if is_flow else denoise_discrete, is_flow, sampler, sigmas, noise, latent, **options)

    return run_sampler


@pytest.fixture(params=[True, False], ids=["flow", "discrete"])
def is_flow(request):
    return request.param


@pytest.fixture
def trained(is_flow, models, flowcurve):
    flowcurve("train", "--model", models[is_flow], "--nfe", 3, "--for", "comfyui", "--guidance", 2, "--distance", "mse",
              "--effort", 0.2, "--out", "trained.json")
    assert "refinement" in json.loads((flowcurve.folder / "trained.json").read_text())
    return "trained.json"


def test_a_curved_schedule_gives_the_preview(is_flow, models, export_node, run, flowcurve):
    preset = flowcurve.preset(**CURVED, whole_timesteps=not is_flow)
    expected = flowcurve.sample(models[is_flow], preset, NOISE)
    assert_same(run(is_flow, *export_node(preset, "--model", models[is_flow]), cfg=1.0)[0], expected)


def test_a_trained_schedule_runs_at_its_guidance(is_flow, trained, models, export_node, run, flowcurve, caplog):
    for output in run(is_flow, *export_node(trained)):
        assert_same(output, flowcurve.sample(models[is_flow], trained, NOISE))
    expected = flowcurve.sample(models[is_flow], trained, NOISE, "--guidance", 3)
    assert_same(run(is_flow, *export_node(trained, cfg=3.0))[0], expected)
    assert "made for a cfg of 2, and runs at 3" in caplog.text
    run(is_flow, *export_node(trained), noise=NOISE[:, :, :2], latent=EMPTY[:, :, :2])
    assert re.search(r"shape \[2, 4, 4\].*has the shape \[2, 2, 4\]", caplog.text)


def test_a_mask_keeps_its_area(is_flow, trained, export_node, run):
    latent, mask = NOISE.flip(0), (torch.arange(4) < 2).float().expand(3, 4, 4)
    for output in run(is_flow, *export_node(trained), latent=latent, mask=mask):
        assert torch.equal(output[..., 2:], latent[..., 2:])
        assert (output[..., :2] - latent[..., :2]).abs().mean() > 0.1


def test_another_model_or_other_sigmas_are_refused(is_flow, trained, export_node, run):
    sampler, sigmas = export_node(trained)
    with pytest.raises(ValueError, match="flow, but the schedule is for model"):
        run(not is_flow, sampler, sigmas)
    for half in (sigmas[:3], sigmas[1:], sigmas * 0.9):
        with pytest.raises(ValueError, match="its own steps"):
            run(is_flow, sampler, half)
    if not is_flow:
        with pytest.raises(ValueError, match="noise table"):
            run(is_flow, sampler, sigmas, beta_end=0.02)


def run_euler(denoise, x, sigmas):
    for here, there in zip(sigmas, sigmas[1:]):
        x = x + (there - here) * (x - denoise(x, torch.full((len(x),), here), torch.full((len(x),), True))) / here
    return x


def test_the_halves_of_a_split_chain_like_lists(is_flow, export_node, run, flowcurve):
    sigmas = [1, 0.9375, 0.875, 0.8333, 0.625, 0] if is_flow else [14.615, 6.315, 3.0, 1.342, 0.38, 0]
    (flowcurve.folder / "list.txt").write_text(str([*sigmas[:2], *sigmas[3:]]))
    flowcurve("import", "list.txt", "--split", sigmas[2], "--out", "high.json", "--rest", "low.json")
    half = run(is_flow, *export_node("high.json"), cfg=1.0)[0]
    found = run(is_flow, *export_node("low.json"), noise=EMPTY, latent=half, cfg=1.0)[0]
    first = NOISE * (1 if is_flow else (1 + sigmas[0] ** 2) ** 0.5)
    assert_same(found, run_euler(denoise_flow if is_flow else denoise_discrete, first, sigmas))


def test_a_list_that_starts_lower_continues_a_latent(export_node, run, flowcurve):
    sigmas, latent = [0.6, 0.3, 0], NOISE.flip(0)
    preset = flowcurve.preset(nfe=2, steps={"kind": "sigmas", "space": "flow", "values": sigmas})
    expected = run_euler(denoise_flow, latent.lerp(NOISE, 0.6), sigmas)
    assert_same(run(True, *export_node(preset), latent=latent, cfg=1.0)[0], expected)


def test_a_list_survives_comfyuis_reader(is_flow, models, flowcurve):
    steps = {"kind": "sigmas", "space": "flow", "values": [1, 0.6, 3.1e-5, 0]} if is_flow else {
        "kind": "sigmas", "space": "ve", "values": [14.615, 3, 0.5, 0]}
    preset = flowcurve.preset(nfe=3, steps=steps, whole_timesteps=not is_flow)
    text = flowcurve("export", "--preset", preset, "--model", models[is_flow], "--to", "comfyui-sigmas")["text"]
    sigmas = [float(word) for word in re.findall(r"[-+]?[\d.]+", text)]
    first = NOISE * (1 if is_flow else (1 + sigmas[0] ** 2) ** 0.5)
    assert_same(run_euler(denoise_flow if is_flow else denoise_discrete, first, sigmas),
                flowcurve.sample(models[is_flow], preset, NOISE))
