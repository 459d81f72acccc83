"""The exports that need no diffusers, on a model of each convention."""

import json
import sys

import pytest
import torch
from conftest import CURVED, MIXTURES, ROOT, assert_same
from torch.jit._serialization import load as load_torchscript

NOISE = torch.randn(16, 2, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", MIXTURES)
def test_the_pytorch_function(name, flowcurve):
    preset = flowcurve.preset(**CURVED)
    sample = flowcurve.code("pytorch", preset, "--model", MIXTURES[name])["sample"]
    assert_same(sample(load_torchscript(MIXTURES[name]), NOISE), flowcurve.sample(MIXTURES[name], preset, NOISE))


def test_the_plan_with_the_lines_that_use_it(flowcurve):
    preset, network = flowcurve.preset(**CURVED), load_torchscript(MIXTURES["velocity"])
    report = flowcurve("export", "--preset", preset, "--to", "plan")
    names = {"plan": json.loads(report["text"]), "noise": NOISE,
             "denoise": lambda y, u: y + (1 - u) * network(y, torch.full((len(y),), u))}
    exec(report["usage"], names)
    assert_same(names["sample"], flowcurve.sample(MIXTURES["velocity"], preset, NOISE))


@pytest.mark.parametrize("name", ["reverse", "noise"])
def test_a_third_order_solver_steps_onto_sigma_0(name, flowcurve):
    steps = {"kind": "sigmas", "space": "ve", "values": [14.6, 5, 2, 1, 0.3, 0]}
    preset = flowcurve.preset(nfe=5, solver={"kind": "unipc", "order": 3}, steps=steps)
    samples = flowcurve.code("pytorch", preset, "--model", MIXTURES[name])["sample"](load_torchscript(MIXTURES[name]), NOISE)
    assert samples.isfinite().all()
    assert_same(samples, flowcurve.sample(MIXTURES[name], preset, NOISE))


def test_the_pytorch_function_applies_the_presets_guidance(flowcurve):
    preset, file = flowcurve.preset(nfe=2, model={"guidance": 3}), ROOT / "resources/models/fashion-flow.pt"
    sample, network = flowcurve.code("pytorch", preset, "--model", file)["sample"], load_torchscript(file)
    conditional, unconditional = (lambda x, t, label=label: network(x, t, torch.tensor([label])) for label in (0, 10))
    noise = torch.randn(1, 1, 28, 28, generator=torch.Generator().manual_seed(0))
    assert_same(sample(conditional, noise, unconditional), flowcurve.sample(file, preset, noise))
    with pytest.raises(ValueError, match="guidance of 3"):
        sample(conditional, noise)
    with pytest.warns(UserWarning, match="guidance of 3, and runs at 7.5"):
        sample(conditional, noise, unconditional, 7.5)
    with pytest.warns(UserWarning, match=r"shape \[1, 28, 28\].*shape \[1, 32, 32\]"):
        sample(conditional, torch.zeros(1, 1, 32, 32), unconditional)


@pytest.mark.parametrize("to", ["pytorch", "diffusers", "comfyui"])
def test_a_name_stays_text(to, comfy, flowcurve):
    name = 'Ünï 🦊 """\' \\N{x} \0\r\nraise SystemExit\n# End of the schedule.\n'
    assert flowcurve.code(to, flowcurve.preset(nfe=2, name=name))["NAME"] == name


@pytest.mark.parametrize("file", ["my_schedule.py", "lambda.py", "torch.py", "-ü \"'); raise SystemExit #\\\n$(x).py"])
def test_the_usage_lines_load_a_file_of_any_name(file, flowcurve, monkeypatch):
    usage = flowcurve("export", "--preset", flowcurve.preset(nfe=2), "--to", "pytorch", f"--out={file}")["usage"]
    monkeypatch.chdir(flowcurve.folder)
    monkeypatch.setattr(sys, "path", [*sys.path, str(flowcurve.folder)])
    names = {"torch": torch, "shape": (3, 2), "network": lambda x, t: x}
    exec(usage, names)
    assert names["samples"].shape == (3, 2)
