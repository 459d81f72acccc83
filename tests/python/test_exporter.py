"""flowcurve_export.py on networks of the user's own, and its command line."""

import functools

import diffusers
import flowcurve_export as fe
import lpips
import numpy as np
import pipelines
import pytest
import torch
import torch.nn.functional as F
from conftest import assert_same, load_program
from pytorch_fid import inception
from torch import nn

NOISE = torch.randn(5, 3, 8, 8, generator=torch.Generator().manual_seed(0))


class Scale(torch.autograd.Function):
    """A custom function, as EDM's attention is."""

    @staticmethod
    def forward(ctx, x, t):
        ctx.save_for_backward(x)
        return x * t.view(-1, 1, 1, 1).cos()


class Net(nn.Module):
    img_channels, img_resolution, label_dim, sigma_min, sigma_max = 3, 8, 4, 0, float("inf")

    def __init__(self, body=lambda x, t: Scale.apply(x, t)):
        super().__init__()
        self.layers, self.body = nn.Sequential(nn.Conv2d(3, 3, 3, padding=1), nn.Dropout()), body

    def forward(self, x, t, label=None):
        shift = 0 if label is None else (label * torch.arange(1, 5)).sum(1).view(-1, 1, 1, 1)
        return self.layers(self.body(x, t)) + shift


def test_a_module_in_training_mode_is_exported_repeatable_and_left_as_it_was(flowcurve):
    net = Net()
    fe.export_module(net, flowcurve.folder / "net.pt", shape=[3, 8, 8], predicts="velocity")
    assert net.layers[1].training
    expected = NOISE + net.eval()(NOISE, torch.zeros(5))
    assert_same(flowcurve.sample("net.pt", flowcurve.preset(nfe=1), NOISE), expected)


def test_a_torchcfm_network_takes_time_first(flowcurve):
    class Flow(Net):
        def forward(self, t, x):
            return super().forward(x, t)

    net = Flow().eval()
    fe.export_torchcfm(net, flowcurve.folder / "net.pt", shape=[3, 8, 8])
    half = NOISE + net(torch.zeros(5), NOISE) / 2
    assert_same(flowcurve.sample("net.pt", flowcurve.preset(nfe=2), NOISE), half + net(torch.full((5,), 0.5), half) / 2)


def test_an_edm_network_takes_one_hot_labels(flowcurve):
    net = Net().eval()
    card = fe.export_edm(net, flowcurve.folder / "net.pt")
    assert card["path"] == {"kind": "edm", "sigma_min": 0.002, "sigma_max": 80}
    preset = flowcurve.preset(nfe=1, steps={"kind": "sigmas", "space": "ve", "values": [2, 0]})
    plain, labelled = (net(2 * NOISE, torch.full((5,), 2.0), torch.tensor([row])) for row in ([0, 0, 0, 0], [0, 0, 1, 0]))
    assert_same(flowcurve.sample("net.pt", preset, NOISE, "--labels", 2, "--guidance", 3), plain + 3 * (labelled - plain))


def test_a_baked_batch_size_goes_into_the_card(flowcurve):
    net = Net(lambda x, t: torch.stack([row * time.cos() for row, time in zip(x, t)])).eval()
    assert fe.export_module(net, flowcurve.folder / "net.pt", shape=[3, 8, 8], predicts="velocity")["batch"] == 2
    assert_same(flowcurve.sample("net.pt", flowcurve.preset(nfe=1), NOISE), NOISE + net(NOISE, torch.zeros(5)))


def test_an_assertion_on_values_is_exported(flowcurve):
    def body(x, t):
        assert (t >= 0).all()
        return x * t.view(-1, 1, 1, 1)

    net = Net(body).eval()
    fe.export_module(net, flowcurve.folder / "net.pt", shape=[3, 8, 8], predicts="velocity")
    assert_same(flowcurve.sample("net.pt", flowcurve.preset(nfe=1), NOISE), NOISE + net(NOISE, torch.zeros(5)))


@pytest.mark.parametrize("body, words", [(lambda x, t: x * float(t[0]), "assertion failed"),
                                         (lambda x, t: x if t[0] < 0.5 else -x, "torch.where or torch.cond"),
                                         (lambda x, t: x + torch.randn_like(x), "other values"),
                                         (lambda x, t: x / 0, "NaN"), (lambda x, t: x[..., :4], "input's shape")])
def test_a_faulty_export_leaves_the_old_file(body, words, tmp_path):
    (tmp_path / "net.pt").write_text("old")
    with pytest.raises(fe.ExportError, match=words):
        fe.export_module(Net(body), tmp_path / "net.pt", shape=[3, 8, 8], predicts="velocity")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("options", [{"beta_schedule": "squaredcos_cap_v2"}, {"beta_schedule": "sigmoid"},
                                     {"beta_end": 0.03, "num_train_timesteps": 500}, {"rescale_betas_zero_snr": True}])
def test_the_card_has_the_schedulers_noise_levels(options, flowcurve):
    scheduler = diffusers.DDPMScheduler(**options)
    fe.export_module(Net(), flowcurve.folder / "net.pt", shape=[3, 8, 8], **fe.scheduler_card(scheduler))
    (flowcurve.folder / "times.txt").write_text("400, 100, 3")
    sigmas = flowcurve("import", "times.txt", "--timesteps", "--model", "net.pt", "--out", "p.json")["sigmas"]
    assert_same(torch.tensor(sigmas[:3]) / (1 / scheduler.alphas_cumprod[[400, 100, 3]] - 1).sqrt(), torch.ones(3), 1e-3)


@pytest.mark.parametrize("kind", [diffusers.EulerDiscreteScheduler, diffusers.DDIMScheduler])
def test_the_last_timestep_of_a_zero_terminal_snr_model_is_kept(kind, flowcurve):
    scheduler = kind(prediction_type="v_prediction", rescale_betas_zero_snr=True, **pipelines.BETAS)
    fe.export_module(Net(), flowcurve.folder / "net.pt", shape=[3, 8, 8], **fe.scheduler_card(scheduler))
    (flowcurve.folder / "times.txt").write_text("999, 998, 499")
    assert flowcurve("import", "times.txt", "--model", "net.pt", "--out", "p.json")["sigmas"][0] == pytest.approx(4096, rel=1e-3)
    assert flowcurve.code("pytorch", "p.json")["TIMES"] == pytest.approx([999, 998, 499])
    assert flowcurve("export", "--preset", "p.json", "--to", "timesteps")["text"] == "999, 998, 499\n"


def test_the_card_follows_a_rescaled_table():
    scheduler = diffusers.CogVideoXDDIMScheduler(snr_shift_scale=3.0)
    betas = torch.tensor(fe.scheduler_card(scheduler)["path"]["betas"], dtype=torch.float64)
    assert torch.allclose((1 - betas).cumprod(0), scheduler.alphas_cumprod.double())


def test_multihead_attention_can_be_trained_on(flowcurve):
    class Attention(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention, self.encoder = nn.MultiheadAttention(4, 2, batch_first=True), nn.TransformerEncoderLayer(
                4, 2, 8, batch_first=True)

        def forward(self, x, t):
            tokens = F.pad(x, (0, 1)) + t.view(-1, 1, 1)
            return self.encoder(self.attention(tokens, tokens, tokens)[0])[..., :3]

    fe.export_module(Attention(), flowcurve.folder / "net.pt", shape=[5, 3], predicts="velocity")
    report = flowcurve("train", "--model", "net.pt", "--nfe", 2, "--effort", 0.1, "--out", "p.json")
    assert report["distance_after"] < report["distance_before"]


def test_refused_pipelines_are_left_unchanged(tmp_path):
    pipe = pipelines.build("sd")
    perturbed = diffusers.StableDiffusionPAGPipeline(**pipe.components, requires_safety_checker=False)
    processors = pipe.unet.attn_processors
    with pytest.raises(fe.ExportError, match="perturbed-attention"):
        fe.export_pipeline(perturbed, tmp_path / "net.pt", prompts=["a fox"])
    assert pipe.unet.attn_processors == processors
    pipe.scheduler = diffusers.LCMScheduler()
    with pytest.raises(fe.ExportError, match="consistency"):
        fe.export_pipeline(pipe, tmp_path / "net.pt", prompts=["a fox"])


def test_the_command_line_takes_a_folder_in_half_precision(flowcurve, capsys):
    pipelines.build("sd").save_pretrained(flowcurve.folder / "sd")
    command = ["diffusers", str(flowcurve.folder / "sd"), "--dtype", "bfloat16", "--out", str(flowcurve.folder / "sd.pt")]
    assert fe.main(command) == 2
    assert "give at least one prompt" in capsys.readouterr().err
    assert fe.main([*command, "--prompt", 'a "fox"', "--negative-prompt", "fog", "--height", "32", "--width", "16"]) == 0
    samples = flowcurve.sample("sd.pt", flowcurve.preset(nfe=2), torch.ones(1, 4, 16, 8), "--guidance", 2)
    assert samples.isfinite().all()


def test_the_distance_file_is_lpips(flowcurve, monkeypatch):
    # The trunk is random, since its weights are a download. The calibrated layers come with the package.
    with monkeypatch.context() as patch:
        patch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
        torch.manual_seed(0)
        original = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    monkeypatch.setattr(lpips, "LPIPS", functools.partial(lpips.LPIPS, pnet_rand=True))
    torch.manual_seed(0)
    assert fe.main(["lpips", "--out", str(flowcurve.folder / "lpips.pt")]) == 0
    common = ["--model", "fashion-flow", "--count", 2]
    flowcurve("sample", *common, "--teacher", "--out", "teacher.npy")
    flowcurve("sample", *common, "--preset", flowcurve.preset(nfe=1), "--out", "student.npy")
    images = [torch.from_numpy(np.load(flowcurve.folder / f"{name}.npy")) for name in ("teacher", "student")]
    score = flowcurve("evaluate", *common, "--preset", "preset.json", "--distance", "lpips.pt")["scores"][0]
    assert score["distance"] == pytest.approx(original(*images).mean().item(), rel=1e-2)


def test_the_features_file_is_that_of_pytorch_fid(tmp_path, monkeypatch):
    monkeypatch.setattr(inception, "fid_inception_v3", lambda: trunk)
    trunk = inception._inception_v3(num_classes=8, aux_logits=False, weights=None)
    for layer in trunk.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    assert fe.main(["inception", "--out", str(tmp_path / "inception.pt")]) == 0
    picture = torch.rand(1, 3, 32, 32)
    with torch.no_grad():
        expected = inception.InceptionV3().eval()(picture)[0].flatten(1)
        assert expected.std() > 0.01
        assert_same(load_program(tmp_path / "inception.pt")(2 * picture - 1), expected)
