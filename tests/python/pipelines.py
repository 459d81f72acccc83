"""Real diffusers pipelines with tiny random networks, for pictures of 16 × 16."""

import string

import diffusers
import torch
import transformers

PROMPTS = ["a fox", "the sea"]
BETAS = {"beta_schedule": "scaled_linear", "beta_start": 0.00085, "beta_end": 0.012, "steps_offset": 1}
NARROW = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}


def tokenizer():
    words = ["<|startoftext|>", *(c + end for c in string.ascii_lowercase for end in ("", "</w>")), "<|endoftext|>"]
    return transformers.CLIPTokenizer(vocab={word: i for i, word in enumerate(words)}, merges=[], model_max_length=12)


def clip(kind=transformers.CLIPTextModel):
    return kind(transformers.CLIPTextConfig(vocab_size=54, hidden_size=8, intermediate_size=8, projection_dim=8, bos_token_id=0,
                                            num_hidden_layers=2, num_attention_heads=2, eos_token_id=53, pad_token_id=53))


def vae(**options):
    return diffusers.AutoencoderKL(down_block_types=["DownEncoderBlock2D"] * 2, up_block_types=["UpDecoderBlock2D"] * 2,
                                   latent_channels=4, sample_size=16, **NARROW, **options)


def text_unet(**options):
    return diffusers.UNet2DConditionModel(sample_size=8, down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
                                          up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"), attention_head_dim=2,
                                          **NARROW, **options)


def ddpm():
    unet = diffusers.UNet2DModel(sample_size=16, down_block_types=("DownBlock2D", "AttnDownBlock2D"),
                                 up_block_types=("AttnUpBlock2D", "UpBlock2D"), **NARROW)
    return diffusers.DDPMPipeline(unet, diffusers.DDPMScheduler())


def dit():
    network = diffusers.DiTTransformer2DModel(sample_size=8, num_layers=1, num_attention_heads=2, attention_head_dim=8,
                                              in_channels=4, out_channels=8)
    return diffusers.DiTPipeline(network, vae(), diffusers.DDIMScheduler(), id2label={0: "tench, Tinca tinca", 1: "goldfish"})


def sd():
    return diffusers.StableDiffusionPipeline(vae(), clip(), tokenizer(), text_unet(cross_attention_dim=8),
                                             diffusers.PNDMScheduler(**BETAS), None, None, requires_safety_checker=False)


def sdxl():
    unet = text_unet(cross_attention_dim=16, addition_embed_type="text_time", addition_time_embed_dim=4,
                     projection_class_embeddings_input_dim=32)
    return diffusers.StableDiffusionXLPipeline(
        vae(latents_mean=[0.1, 0.2, 0.3, 0.4], latents_std=[1.0, 2.0, 0.5, 1.5]), clip(),
        clip(transformers.CLIPTextModelWithProjection), tokenizer(), tokenizer(), unet,
        diffusers.EulerDiscreteScheduler(prediction_type="v_prediction", **BETAS))


def sd3():
    network = diffusers.SD3Transformer2DModel(sample_size=8, patch_size=2, in_channels=4, out_channels=4, num_layers=2,
                                              attention_head_dim=8, num_attention_heads=2, caption_projection_dim=16,
                                              joint_attention_dim=16, pooled_projection_dim=16, pos_embed_max_size=8)
    encoders = [part for _ in range(2) for part in (clip(transformers.CLIPTextModelWithProjection), tokenizer())]
    return diffusers.StableDiffusion3Pipeline(network, diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0),
                                              vae(shift_factor=0.06), *encoders, None, None)


def flux():
    network = diffusers.FluxTransformer2DModel(in_channels=16, num_layers=1, num_single_layers=1, attention_head_dim=8,
                                               num_attention_heads=2, joint_attention_dim=8, pooled_projection_dim=8,
                                               axes_dims_rope=(2, 2, 4), guidance_embeds=True)
    t5 = transformers.T5EncoderModel(transformers.T5Config(vocab_size=54, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2))
    pipe = diffusers.FluxPipeline(diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True), vae(shift_factor=0.1),
                                  clip(), tokenizer(), t5, tokenizer(), network)
    pipe.default_sample_size = 8
    return pipe


def build(family):
    torch.manual_seed(0)
    pipe = globals()[family]()
    for part in pipe.components.values():
        if isinstance(part, torch.nn.Module):
            part.eval()
    pipe.set_progress_bar_config(disable=True)
    return pipe


def noise_for(shape):
    """What the pipelines draw from `generate`'s generator."""
    return torch.randn(2, *shape, generator=torch.Generator().manual_seed(1))


def generate(family, pipe, guidance=1.0, **options):
    """Two samples before decoding, with the labels 0 and 1, as the pipeline's scheduler last returned them.

    A guidance of None leaves the default.
    """
    last = []
    step = pipe.scheduler.step

    def recording(*args, **kwargs):
        result = step(*args, **kwargs)
        last[:] = [result[0]]
        return result

    recording.__wrapped__ = step
    pipe.scheduler.step = recording
    arguments = {"ddpm": {"batch_size": 2}, "dit": {"class_labels": [0, 1], "guidance_scale": guidance},
                 "flux": {"prompt": PROMPTS}}.get(family, {"prompt": PROMPTS, "guidance_scale": guidance})
    arguments = {name: value for name, value in arguments.items() if value is not None}
    try:
        images = pipe(generator=torch.Generator().manual_seed(1), output_type="np", **arguments, **options).images
    finally:
        del pipe.scheduler.step
    latents = pipe._unpack_latents(last[0], 16, 16, pipe.vae_scale_factor) if family == "flux" else last[0][:2]
    return latents, torch.from_numpy(images).permute(0, 3, 1, 2)
