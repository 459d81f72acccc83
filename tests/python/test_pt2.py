"""Files from plain torch.export.save, against the same networks in PyTorch."""

import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from conftest import assert_same
from programs import CARD, LABELLED_CARD, SHAPE, Features, UNet, export_network, make_example, make_network, save_program
from torch import nn
from torch.export import Dim

NOISE = torch.randn(5, *SHAPE, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(5) % 2


@torch.no_grad()
def sample_euler(predict, nfe=2):
    x = NOISE
    for step in range(nfe):
        x = x + predict(x.clone(), torch.full((len(x),), step / nfe)) / nfe
    return x


class Network(nn.Module):
    """`body(self, x, t)` gets t with the rank of x."""

    def __init__(self, body):
        super().__init__()
        self.body = body
        self.convolution, self.transposed = nn.Conv2d(3, 3, 3, padding="same"), nn.ConvTranspose2d(3, 3, 2, stride=2)
        self.batch_norm, self.attention = nn.BatchNorm2d(3), nn.MultiheadAttention(8, 2)
        self.linear, self.tied, self.recurrent = nn.Linear(8, 8), nn.Linear(8, 8), nn.GRU(8, 8, batch_first=True)
        self.tied.weight = self.linear.weight
        self.batch_norm.running_mean.normal_()
        self.register_buffer("rotation", torch.polar(torch.ones(4), torch.arange(4.0)))
        self.strided = torch.randn(16, 9).t()[1:, ::2]

    def forward(self, x, t):
        return self.body(self, x, t.view(-1, 1, 1, 1)) + t.view(-1, 1, 1, 1)


def run_mode_blocks(self, x, t):
    with torch.no_grad():
        gain, offset = t.cos(), t.sin()
    with torch.autocast("cpu", enabled=False):
        return self.convolution(x.float()) * gain + offset


def write_in_place(self, x, t):
    x *= 2
    y = torch.zeros_like(x)
    y[:, 1:, 2] = x[:, :2, 3]
    y[x > 1] = 0.5
    return y.add_(x).relu_()


def attend_sequence_first(self, x, t):
    tokens = x.flatten(1, 2).transpose(0, 1)
    return self.attention(tokens, tokens, tokens)[0].transpose(0, 1).reshape(x.shape)


BODIES = {
    "modes": run_mode_blocks,
    "in place": write_in_place,
    "attention": attend_sequence_first,
    "layers": lambda self, x, t: F.max_pool2d(self.transposed(self.batch_norm(self.convolution(x))), 2),
    "tied and strided weights": lambda self, x, t: self.tied(self.linear(x)) * self.strided,
    "recurrent": lambda self, x, t: self.recurrent(x[:, 0])[0][:, None] + x,
    "complex": lambda self, x, t: torch.view_as_real(torch.view_as_complex(x.unflatten(3, (4, 2)).contiguous())
                                                     * self.rotation * 1j).flatten(3),
    "spectral": lambda self, x, t: torch.fft.irfft2(torch.fft.rfft2(x, norm="ortho") * 0.5, s=(8, 8)),
    "numbers": lambda self, x, t: (1 - x) / 3 + 2**t + (x * 4).long() * 0.5 + torch.div(x, 2, rounding_mode="floor") + x % 2,
    "masks": lambda self, x, t: (x.masked_fill((x > 1) & torch.full((8,), True), -torch.inf).clamp(min=-3).softmax(-1)
                                 + torch.where(x > 0, 1.0, x) + (x > 0).masked_fill(x > 1, False)),
    "several results": lambda self, x, t: (x.sort(-1)[0] + x.max(1, keepdim=True)[0] + torch.cat(x.split([1, 2], 1)[::-1], 1)
                                           + torch.var_mean(x, (2, 3), keepdim=True)[0] + x.unbind(1)[2][:, None]),
    "indices": lambda self, x, t: x[:, :, torch.arange(8).flip(0)] + torch.einsum("bchw,vw->bchv", x, self.linear.weight),
    "resampling": lambda self, x, t: F.interpolate(F.pad(x, (1, 2, 0, 1), mode="reflect"), size=8, mode="bilinear"),
    "batch arithmetic": lambda self, x, t: (x.reshape(x.shape[0] * 3, 64).softmax(1).view(x.shape)
                                            * x.new_ones(x.shape[0], 1, 1, 1) * (2 * x.shape[0] // x.shape[0]) ** 0.5),
    "causal attention": lambda self, x, t: F.scaled_dot_product_attention(x, x, x, is_causal=True, scale=0.2),
}


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize("form", ["dynamic", "fixed", "decomposed"])
def test_operators_match_pytorch(name, form, flowcurve):
    network = make_network(Network, BODIES[name])
    program = export_network(network, make_example(2, 2), Dim.AUTO if form == "dynamic" else None)
    file = save_program(program.run_decompositions() if form == "decomposed" else program, flowcurve.folder / "n.pt2", CARD)
    assert_same(flowcurve.sample(file, flowcurve.preset(nfe=2), NOISE), sample_euler(network))


@pytest.mark.parametrize("example_batch, batch", [(2, Dim("batch")), (2, Dim("batch", max=3)), (8, Dim("batch", min=8)),
                                                  (1, None), (3, None), (16, None)])
def test_any_exported_batch_size_samples_with_guidance(example_batch, batch, flowcurve):
    network = make_network(UNet)
    file = save_program(export_network(network, make_example(example_batch, 3), batch), flowcurve.folder / "n.pt2")
    (flowcurve.folder / "n.json").write_text(json.dumps(LABELLED_CARD))
    expected = sample_euler(lambda x, t: network(x, t, torch.full((5,), 2)).lerp(network(x, t, LABELS), 3))
    assert_same(flowcurve.sample(file, flowcurve.preset(nfe=2), NOISE, "--guidance", 3), expected)
    assert flowcurve("inspect", file)["notes"] == []


@pytest.mark.parametrize("body", [lambda self, x, t: x * (t[0] > 0.97),
                                  lambda self, x, t: x + 0 * x.mean(0, keepdim=True),
                                  lambda self, x, t: torch.cond(t.sum() > 0.25, torch.sin, torch.cos, (x,))])
def test_a_graph_that_mixes_its_batch_keeps_its_exported_size(body, flowcurve):
    network = make_network(Network, body)
    file = save_program(export_network(network, make_example(1, 2)), flowcurve.folder / "n.pt2", CARD)
    assert flowcurve("inspect", file)["batch"] == 1
    expected = sample_euler(lambda x, t: torch.cat([network(*row) for row in zip(x.split(1), t.split(1))]))
    assert_same(flowcurve.sample(file, flowcurve.preset(nfe=2), NOISE), expected)


def test_keyword_inputs_integer_time_and_a_dictionary_result(flowcurve):
    class Wrapped(UNet):
        def forward(self, sample, timestep, label, return_dict):
            return {"sample": super().forward(sample, timestep / 1000, label)}

    network = make_network(Wrapped)
    example = {"return_dict": True, "timestep": torch.tensor([5, 7], dtype=torch.int32), "label": torch.tensor([0, 1]),
               "sample": NOISE[:2].clone()}
    card = LABELLED_CARD | {"time": {"noise": 0, "data": 1000, "integer": True}}
    file = save_program(torch.export.export(network, (), example), flowcurve.folder / "n.pt2", card)
    expected = sample_euler(lambda x, t: network(x, 1000 * t, LABELS, True)["sample"])
    assert_same(flowcurve.sample(file, flowcurve.preset(nfe=2), NOISE), expected)
    save_program(torch.export.export(network, (), example), file, LABELLED_CARD)
    assert '"integer": true' in flowcurve.get_error("inspect", file)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_weights_run_in_float32(dtype, flowcurve):
    network = make_network(Network, lambda self, x, t: self.linear(self.convolution(x).to(self.linear.weight.dtype)))
    example = tuple(tensor.to(dtype) for tensor in make_example(2, 2))
    network.rotation = None
    file = save_program(export_network(network.to(dtype), example, Dim.AUTO), flowcurve.folder / "n.pt2", CARD)
    assert_same(flowcurve.sample(file, flowcurve.preset(nfe=2), NOISE), sample_euler(network.float()))


def test_a_distance_with_a_fixed_batch_size(flowcurve):
    features = make_network(Features)
    save_program(export_network(features, make_example(4, 1)), flowcurve.folder / "distance.pt2")
    save_program(export_network(make_network(UNet), make_example(2, 3)), flowcurve.folder / "n.pt2", LABELLED_CARD)
    common = ["--model", "n.pt2", "--count", 7]
    flowcurve("sample", *common, "--teacher", "--out", "teacher.npy")
    flowcurve("sample", *common, "--preset", flowcurve.preset(nfe=1), "--out", "student.npy")
    teacher, student = (features(torch.from_numpy(np.load(flowcurve.folder / f"{name}.npy"))) for name in ("teacher", "student"))
    score = flowcurve("evaluate", *common, "--preset", "preset.json", "--distance", "distance.pt2")["scores"][0]
    assert score["distance"] == pytest.approx((teacher - student).square().sum(1).mean().item(), rel=1e-3)


def test_a_fine_tuned_file_loads_in_pytorch(flowcurve):
    network = make_network(Network, lambda self, x, t: self.tied(self.linear(self.convolution(x))))
    save_program(export_network(network, make_example(2, 2), Dim.AUTO), flowcurve.folder / "n.pt2", CARD)
    np.save(flowcurve.folder / "data.npy", NOISE.tanh().numpy())
    flowcurve("fit", "--model", "n.pt2", "--data", "data.npy", "--steps", 20, "--rate", 0.01, "--count", 4, "--out", "tuned.pt2")
    tuned = torch.export.load(flowcurve.folder / "tuned.pt2").module()
    assert torch.equal(tuned.tied.weight, tuned.linear.weight)
    assert not torch.equal(tuned.tied.weight, network.tied.weight)
    assert_same(flowcurve.sample("tuned.pt2", flowcurve.preset(nfe=2), NOISE), sample_euler(tuned))


@torch.library.custom_op("tests::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


double.register_fake(torch.empty_like)


def count_calls(self, x, t):
    return x * self.batch_norm.running_var.add_(1)[0]


@pytest.mark.parametrize("body, decompose, words", [
    (lambda self, x, t: double(x), False, 'uses the operator "torch.ops.tests.double.default"'),
    (lambda self, x, t: F.dropout(x, 0.5, True), False, "not repeatable"),
    (count_calls, False, "not repeatable"), (count_calls, True, "not repeatable")])
def test_an_unusable_program_gets_one_error(body, decompose, words, flowcurve):
    program = export_network(make_network(Network, body), make_example(2, 2))
    save_program(program.run_decompositions() if decompose else program, flowcurve.folder / "n.pt2", CARD)
    assert words in flowcurve.get_error("inspect", "n.pt2")
