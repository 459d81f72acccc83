"""attach(pipe) checks its host, samples as the plan does, and leaves the pipeline as it found it."""

import json

import diffusers
import pipelines
import pytest
import recent_pipelines
import torch
from conftest import CURVED, assert_same

LEVELS = [1, 0.8, 0.3, 0]


def export_family(flowcurve, family, record=None, **keys):
    return flowcurve.code("diffusers", flowcurve.preset(**keys or {"nfe": 3}, model={"family": family} | (record or {})))


def list_steps(values):
    return {"nfe": len(values) - 1, "steps": {"kind": "sigmas", "space": "flow", "values": values}}


def generate_latents(pipe, arguments):
    return pipe(**arguments, generator=torch.Generator().manual_seed(1), output_type="latent", return_dict=False)[0]


def build_euler_reference(family, sigmas, first_scale=1):
    """The pipeline under diffusers' own Euler scheduler, held to these sigmas."""
    pipe, arguments = recent_pipelines.build_pipeline(family)
    set_timesteps, prepare_latents = pipe.scheduler.set_timesteps, pipe.prepare_latents
    pipe.scheduler.set_timesteps = lambda *unused, sigmas=None, timesteps=None, values=sigmas[:-1], **others: set_timesteps(
        sigmas=values)

    def prepare_scaled_latents(*args, **kwargs):
        latents = prepare_latents(*args, **kwargs)
        return (first_scale * latents[0], *latents[1:]) if isinstance(latents, tuple) else first_scale * latents

    pipe.prepare_latents = prepare_scaled_latents
    return pipe, arguments | {"num_inference_steps": len(sigmas) - 1}


@pytest.mark.parametrize("first_sigma", [1, 0.9])
@pytest.mark.parametrize("family", recent_pipelines.FAMILIES)
def test_recent_families_match_their_own_euler(family, first_sigma, flowcurve):
    sigmas = [first_sigma, *LEVELS[1:]]
    expected = generate_latents(*build_euler_reference(family, sigmas, first_sigma))
    pipe, arguments = recent_pipelines.build_pipeline(family)
    export_family(flowcurve, family.replace("_", "-"), **list_steps(sigmas))["attach"](pipe)
    assert_same(generate_latents(pipe, arguments), expected)


@pytest.mark.parametrize("family, name, scale", [("wan", "guidance_scale", 2), ("qwen_image", "true_cfg_scale", 2),
                                                 ("z_image", "guidance_scale", 1)])
def test_the_presets_guidance_is_the_default(family, name, scale, flowcurve):
    extra = {"negative_prompt_embeds": [torch.ones(4, 8)]} if family == "z_image" else {}
    reference, arguments = build_euler_reference(family, LEVELS)
    expected = generate_latents(reference, arguments | extra | {name: scale})
    pipe, arguments = recent_pipelines.build_pipeline(family)
    del arguments[name]
    export_family(flowcurve, "wan", {"guidance": 2}, **list_steps(LEVELS))["attach"](pipe)
    assert_same(generate_latents(pipe, arguments | extra), expected)
    with pytest.warns(UserWarning, match=f"made for {name}={scale}, and runs at 5"):
        assert not torch.allclose(generate_latents(pipe, arguments | extra | {name: 5}), expected)


@pytest.mark.parametrize("family, guidance", [("sd", 7.5), ("dit", 4), ("flux", 1)])
def test_every_default_gives_the_preview_in_the_pipeline(family, guidance, exported, flowcurve):
    model, card = exported(family)
    report = flowcurve("train", "--model", model, "--nfe", 2, "--distance", "mse", "--effort", 0.03, "--out", "p.json")
    assert report["guidance"] == guidance
    expected = flowcurve.sample(model, "p.json", pipelines.noise_for(card["shape"]), "--labels", "0,1")
    pipe = pipelines.build(family)
    flowcurve.code("diffusers", "p.json")["attach"](pipe)
    assert_same(pipelines.generate(family, pipe, None)[0], expected)


def test_a_schedule_trained_without_guidance_runs_without(exported, flowcurve):
    model, card = exported("sd")
    flowcurve("train", "--model", model, "--nfe", 2, "--distance", "mse", "--effort", 0.03, "--guidance", 1, "--out", "p.json")
    pipe = pipelines.build("sd")
    flowcurve.code("diffusers", "p.json")["attach"](pipe)
    assert_same(pipelines.generate("sd", pipe, None)[0], flowcurve.sample(model, "p.json", pipelines.noise_for(card["shape"])))
    with pytest.warns(UserWarning, match=r"shape \[4, 8, 8\].*these latents have the shape \[4, 16, 8\]"):
        pipelines.generate("sd", pipe, None, height=32, width=16)


@pytest.mark.parametrize("family, schedule_family", [("sdxl", "sd2-v"), ("sd3", "sd3"), ("ddpm", "ddpm")])
def test_the_pipeline_keeps_its_configuration(family, schedule_family, flowcurve):
    pipe = pipelines.build(family)
    original, kind, directory = pipe.scheduler, type(pipe), flowcurve.folder / "pipe"
    pipe.save_pretrained(directory)
    saved = {file: json.loads(file.read_text()) for file in (directory / "model_index.json", *directory.glob("scheduler/*"))}
    before = pipelines.generate(family, pipe, num_inference_steps=2)[0]
    code = export_family(flowcurve, schedule_family, **CURVED)
    code["attach"](pipe)
    pipelines.generate(family, pipe)
    export_family(flowcurve, schedule_family)["attach"](pipe)
    assert dict(type(original).from_config(pipe.scheduler.config).config).items() >= {
        (key, value) for key, value in original.config.items() if not key.startswith("_")}
    pipe.save_pretrained(directory)
    assert {file: json.loads(file.read_text()) for file in saved} == saved

    code["detach"](pipe)
    assert pipe.scheduler is original and type(pipe) is kind
    assert not any(part._forward_pre_hooks for part in pipe.components.values() if isinstance(part, torch.nn.Module))
    assert torch.equal(pipelines.generate(family, pipe, num_inference_steps=2)[0], before)


@pytest.mark.parametrize("family, scheduler, words", [
    ("sd15", diffusers.DDIMScheduler(), "noise table has the sigma 157.41"),
    ("sd15", diffusers.DDIMScheduler(num_train_timesteps=200, **pipelines.BETAS), "timesteps end at 199"),
    ("sd15", diffusers.DDIMScheduler(rescale_betas_zero_snr=True, **pipelines.BETAS), "noise table"),
    ("sd15", diffusers.EDMEulerScheduler(), "neither"),
    ("sd15", diffusers.LCMScheduler(), "another kind of network"),
    ("sd15", diffusers.EulerDiscreteScheduler(prediction_type="v_prediction", **pipelines.BETAS), "predicts v on"),
    ("sd15", diffusers.FlowMatchEulerDiscreteScheduler(), "predicts reverse-velocity"),
    ("flux", diffusers.FlowMatchEulerDiscreteScheduler(invert_sigmas=True), "predicts velocity"),
    ("flux", diffusers.FlowMatchEulerDiscreteScheduler(num_train_timesteps=1), "timesteps end at 1,")])
def test_another_noise_table_is_refused(family, scheduler, words, flowcurve):
    pipe = pipelines.build("ddpm")
    pipe.scheduler = scheduler
    with pytest.raises(ValueError, match=words):
        export_family(flowcurve, family)["attach"](pipe)
    assert pipe.scheduler is scheduler and type(pipe) is diffusers.DDPMPipeline


def test_no_route_skips_the_check(flowcurve):
    pipe = pipelines.build("sd")
    code = export_family(flowcurve, "sd15")
    code["attach"](pipe)
    with pytest.raises(ValueError, match="noise table"):
        export_family(flowcurve, "ddpm")["attach"](pipe)
    with pytest.raises(ValueError, match="attach"):
        diffusers.StableDiffusionPipeline(**pipe.components, requires_safety_checker=False)("a fox")
    pipe.scheduler = code["FlowcurveScheduler"].from_config(pipe.scheduler.config)
    with pytest.raises(ValueError, match="attach"):
        pipe("a fox")
    with pytest.raises(ValueError, match="attach"):
        pipe.save_pretrained(flowcurve.folder / "pipe")


def test_a_part_of_the_steps_is_refused(flowcurve):
    pipe = pipelines.build("sdxl")
    code = export_family(flowcurve, "sd2-v")
    code["attach"](pipe)
    with pytest.raises(ValueError, match="denoising_end=0.8"):
        pipe("a fox", denoising_end=0.8)
    code["detach"](pipe)
    pipe = diffusers.StableDiffusionXLImg2ImgPipeline(**pipe.components)
    code["attach"](pipe)
    for strength in (0.7, 1):
        with pytest.raises(ValueError, match="image-to-image"):
            pipe("a fox", image=torch.rand(1, 3, 16, 16), strength=strength)
