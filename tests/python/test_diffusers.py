"""From a diffusers pipeline into Flowcurve, and the schedule back into the pipeline."""

import json

import diffusers
import pipelines
import pytest
import torch
from conftest import CURVED, assert_same, load_program

FAMILIES = ["ddpm", "dit", "sd", "sdxl", "sd3", "flux"]


def labels_of(family):
    return [] if family == "ddpm" else ["--labels", "0,1"]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_scheduler_gives_flowcurves_samples_and_decode_the_pipelines_pictures(family, exported, flowcurve):
    model, card = exported(family)
    assert "batch" not in card
    guidance = 1 if family in ("ddpm", "flux") else 2.5
    preset = flowcurve.preset(**CURVED)
    expected = flowcurve.sample(model, preset, pipelines.noise_for(card["shape"]), "--guidance", guidance, *labels_of(family))
    pipe = pipelines.build(family)
    flowcurve.code("diffusers", preset, "--model", model)["attach"](pipe)
    for _ in range(2):
        latents, pictures = pipelines.generate(family, pipe, guidance)
        assert_same(latents, expected)
    decoded = latents if family == "ddpm" else load_program(model, "decode")(latents)
    assert_same((decoded / 2 + 0.5).clamp(0, 1), pictures)


@pytest.mark.parametrize("family, solver", [("sd", "unipc"), ("sd3", "euler")])
def test_a_trained_and_refined_preset_drops_in(family, solver, exported, flowcurve):
    model, card = exported(family)
    flowcurve("train", "--model", model, "--solver", solver, "--nfe", 3, "--distance", "mse", "--effort", 0.1, "--out", "p.json")
    refinement = json.loads((flowcurve.folder / "p.json").read_text())["refinement"]
    assert refinement["enabled"] and refinement["plan"] != refinement["base"]
    expected = flowcurve.sample(model, "p.json", pipelines.noise_for(card["shape"]))
    pipe = pipelines.build(family)
    flowcurve.code("diffusers", "p.json")["attach"](pipe)
    assert_same(pipelines.generate(family, pipe, None)[0], expected)


def test_the_state_stays_float32_in_a_half_precision_pipeline(exported, flowcurve):
    model, card = exported("sd3")
    preset = flowcurve.preset(nfe=64)
    code = flowcurve.code("diffusers", preset, "--model", model)
    # Steps of 1/64 are lost beside 300 in bfloat16, unless the state is kept elsewhere.
    scheduler, x = code["FlowcurveScheduler"](), torch.full((1, 4), 300.0, dtype=torch.bfloat16)
    scheduler.set_timesteps()
    for t in scheduler.timesteps:
        x = scheduler.step(torch.full_like(x, 10.0), t, x).prev_sample
    assert x.dtype == torch.bfloat16 and (x == 290).all()

    preset = flowcurve.preset(**CURVED)
    noise = pipelines.noise_for(card["shape"]).bfloat16()
    pipe = pipelines.build("sd3").to(dtype=torch.bfloat16)
    flowcurve.code("diffusers", preset, "--model", model)["attach"](pipe)
    latents = pipelines.generate("sd3", pipe, None, latents=noise)[0]
    assert latents.dtype == torch.bfloat16
    assert_same(latents, flowcurve.sample(model, preset, noise.float()), 0.05)


def test_the_scheduler_refuses_what_it_cannot_follow(exported, flowcurve):
    partial = flowcurve.preset(nfe=2, steps={"kind": "sigmas", "space": "flow", "values": [0.8, 0.5, 0]})
    model, card = exported("sd3")
    code = flowcurve.code("diffusers", partial, "--model", model)
    pipe = pipelines.build("sd3")
    code["attach"](pipe)
    code["attach"](pipe)
    assert_same(pipelines.generate("sd3", pipe, None)[0], flowcurve.sample(model, partial, pipelines.noise_for(card["shape"])))
    with pytest.raises(ValueError, match="changed between steps"):
        pipelines.generate("sd3", pipe, callback_on_step_end=lambda pipe, i, t, state: {"latents": state["latents"] * 0.5})
    with pytest.raises(ValueError, match="predicts noise"):
        code["attach"](pipelines.build("ddpm"))
    with pytest.raises(ValueError, match="image-to-image"):
        pipe.scheduler.set_begin_index(1)


def test_a_scheduler_with_shift_3_ends_up_with_our_sigmas(flowcurve):
    preset = flowcurve.preset(nfe=4, steps={"kind": "auto", "pace": "uniform-deceleration"})
    text = flowcurve("export", "--preset", preset, "--to", "diffusers-sigmas", "--shift", 3)["text"]
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0)
    scheduler.set_timesteps(sigmas=json.loads(f"[{text}]"))
    assert_same(scheduler.sigmas, torch.linspace(1, 0, 5) ** 2, 1e-6)


@pytest.mark.parametrize("family, to, solver, options", [
    ("sd", "diffusers-sigmas", "euler", []), ("sd", "timesteps", "dpmpp-2m", []), ("sdxl", "timesteps", "euler", []),
    ("flux", "diffusers-sigmas", "euler", ["--shift", 3])])
def test_the_lines_that_use_a_list_give_the_preview(family, to, solver, options, exported, flowcurve):
    model, card = exported(family)
    preset = flowcurve.preset(nfe=5, solver={"kind": solver}, steps={"kind": "auto", "pace": "coasting"})
    report = flowcurve("export", "--preset", preset, "--model", model, "--to", to, "--nearest", "near.json", *options)
    # Only the Euler scheduler's result is scaled, by √(1 + σ²) at the last sigma.
    factor = 1.00043 if family == "sd" and to == "diffusers-sigmas" else 1
    differences = [note for note in report["notes"] if not note.startswith("The nearest schedule ")]
    assert [str(factor) in note for note in differences] == [True] * (factor != 1)
    names = {"diffusers": diffusers, "pipe": pipelines.build(family), "generate": pipelines.generate}
    exec(report["usage"].replace("pipe(...", f"generate({family!r}, pipe, None").replace(").images", ")[0]"), names)
    assert_same(names["images"] / factor, flowcurve.sample(model, "near.json", pipelines.noise_for(card["shape"])))
