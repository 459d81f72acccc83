"""Runs a sampler as ComfyUI's SamplerCustom does, around a function denoise(x, sigma, is_positive).

With the environment variable COMFYUI set to a checkout, that is ComfyUI's own SamplerCustom, guider and sampler classes.
Otherwise it is a stand-in that follows the rules in docs/export.md.
"""

import math
import os
import sys
import types

import torch


def make_sigma_table(beta_end):
    signal = (1 - torch.linspace(0.00085**0.5, beta_end**0.5, 1000, dtype=torch.float64) ** 2).cumprod(0)
    return (1 / signal - 1).sqrt().float()


def broadcast(sigma, x):
    return sigma.view(-1, *[1] * (x.dim() - 1))


class RealHost:
    def __init__(self, directory):
        sys.path.insert(0, directory)
        from comfy.cli_args import args

        args.cpu = True
        from comfy_extras import nodes_custom_sampler

        self.nodes = nodes_custom_sampler

    def run(self, denoise, is_flow, sampler, sigmas, noise, latent, mask=None, cfg=8.0, beta_end=0.012):
        import comfy.latent_formats
        import comfy.model_base
        import comfy.model_patcher
        import comfy.supported_models_base

        config = comfy.supported_models_base.BASE({"disable_unet_model_creation": True})
        config.latent_format, config.sampling_settings = comfy.latent_formats.LatentFormat(), {"linear_end": beta_end}
        config.latent_format.latent_channels = latent.shape[1]
        model = comfy.model_base.BaseModel(config, comfy.model_base.ModelType.FLOW if is_flow else comfy.model_base.ModelType.EPS)
        model.diffusion_model = torch.nn.Linear(1, 1)
        model.diffusion_model.dtype = torch.float32
        model.apply_model = lambda x, sigma, c_crossattn, **unused: denoise(x, sigma, c_crossattn[:, 0, 0] > 0)
        patcher = comfy.model_patcher.ModelPatcher(model, torch.device("cpu"), torch.device("cpu"))
        self.nodes.Noise_RandomNoise.generate_noise = lambda *unused: noise
        positive, negative = ([[torch.full((1, 1, 1), sign), {}]] for sign in (1.0, -1.0))
        inputs = {"samples": latent} | ({} if mask is None else {"noise_mask": mask})
        result = self.nodes.SamplerCustom.execute(patcher, True, 0, cfg, positive, negative, sampler, sigmas, inputs)
        return tuple(output["samples"] for output in result.args)


class FlowSampling:
    sigma_max = 1.0


class DiscreteSampling:
    num_timesteps = 1000

    def __init__(self, beta_end):
        self.table = make_sigma_table(beta_end)
        self.sigma_max = self.table[-1]

    def timestep(self, sigma):
        return (sigma.log()[:, None] - self.table.log()).abs().argmin(1)

    def sigma(self, timestep):
        return self.table[timestep]


class Guider(types.SimpleNamespace):
    def predict_noise(self, x, sigma):
        negative, positive = (self.denoise(x, sigma, torch.full((len(x),), flag)) for flag in (False, True))
        return negative.lerp(positive, self.cfg)


class StandInHost:
    def __init__(self):
        package = types.ModuleType("comfy")
        package.samplers = types.SimpleNamespace(KSAMPLER=lambda function, options: (function, options), CFGGuider=Guider)
        package.model_sampling = types.SimpleNamespace(CONST=FlowSampling, EPS=DiscreteSampling)
        sys.modules.update({"comfy": package, "comfy.samplers": package.samplers, "comfy.model_sampling": package.model_sampling})

    def run(self, denoise, is_flow, sampler, sigmas, noise, latent, mask=None, cfg=8.0, beta_end=0.012):
        sampling = FlowSampling() if is_flow else DiscreteSampling(beta_end)
        inner_model = types.SimpleNamespace(model_sampling=sampling)
        guider = Guider(denoise=denoise, cfg=cfg, conds={"negative": []}, inner_model=inner_model)
        mask = None if mask is None else mask[:, None].expand_as(latent)

        def add_noise(sigma, scale=None):
            return (sigma if scale is None else scale) * noise + (1 - sigma if is_flow else 1) * latent

        def model(x, sigma, denoise_mask):
            if denoise_mask is None:
                return guider.predict_noise(x, sigma)
            return latent.lerp(guider.predict_noise(add_noise(broadcast(sigma, x)).lerp(x, denoise_mask), sigma), denoise_mask)

        model.inner_model, model.latent_image = guider, latent
        at_top = not is_flow and sigmas[0] >= sampling.sigma_max * (1 - 1e-5)
        states, (function, options) = [], sampler
        result = function(model, add_noise(sigmas[0], math.hypot(1, sigmas[0]) if at_top else None), sigmas,
                          extra_args={"denoise_mask": mask}, callback=states.append, disable=True, **options)
        assert [state["i"] for state in states] == list(range(len(sigmas) - 1))
        return result / (1 - sigmas[-1] if is_flow else 1), states[-1]["denoised"]


def make_host():
    return RealHost(os.environ["COMFYUI"]) if "COMFYUI" in os.environ else StandInHost()
